#!/bin/bash
# ompi_info keeps Open MPI's line formats, and shows the value that a job would use with its source.
source "$SOURCE/tests/tools/lib.bash"

# A copy, since the site's files lie beside the tools.
mkdir -p site/{bin,etc} .openmpi
cp "$PREFIX/bin/ompi_info" site/bin
PATH=$PWD/site/bin:$PATH
export SLUICE_VERBS_INCLUDE=none # So that no real device's section applies.
name=btl_openib_receive_queues

# expect_queues COUNT SOURCE OPTION...
expect_queues() {
    output=$(ompi_info --all "${@:3}" | grep btl_openib_receive)
    expect_contains "$output" "          MCA btl openib: parameter \"$name\" (current value: \"S,65536,$1"
    expect_contains "$output" "\", data source: $2, level: 1 user/basic, type: string"
}

output=$(ompi_info --all --ranks 4096 --hosts 64 --locked-memory 4000000 | grep btl_openib_receive)
expect_contains "$output" 'data source: default,'
[[ $output == *"$name comes from default: "*'4000000 KiB'* ]] || fail "no formula in: $output"
planned=$(sluice plan --ranks 4096 --hosts 64 --locked-memory 4000000 |
    awk '$1 == "verbs_receive_queues" { print $3; exit }')
expect_contains "$output" "current value: \"$planned\""

label='Every device, whoever made it, and whichever part it may be'
printf '[%s]\r\nvendor_id=0\r\nVendor_Part_ID = 0\r\nreceive_queues = S,65536,101\r\n' "$label" >devices.ini
export OMPI_MCA_btl_openib_device_param_files=devices.ini
expect_queues 101 "file ($PWD/devices.ini:4)"
expect_contains "$output" "$name comes from $PWD/devices.ini:4, section [$label]"
echo "$name = S,65536,102" >site/etc/openmpi-mca-params.conf
expect_queues 102 "file ($PWD/site/etc/openmpi-mca-params.conf:1)"
echo "$name = S,65536,103" >.openmpi/mca-params.conf
expect_queues 103 "file ($PWD/.openmpi/mca-params.conf:1)"
echo "--mca $name S,65536,104" >tune
expect_queues 104 "file ($PWD/tune:1)" --tune tune
export "OMPI_MCA_$name=S,65536,105"
expect_queues 105 environment --tune tune
expect_queues 106 'command line' --mca $name S,65536,106
echo "$name = S,65536,107:S,131072,32" >site/etc/openmpi-mca-params-override.conf
expect_queues 107 override --mca $name S,65536,106

expect_status 0 ompi_info --param btl openib --level 9 --parsable
expect_contains "$output" "mca:btl:openib:param:$name:value:\"S,65536,107:S,131072,32\"
mca:btl:openib:param:$name:source:override
mca:btl:openib:param:$name:status:writeable
mca:btl:openib:param:$name:level:1
mca:btl:openib:param:$name:help:"
expect_equal "$(grep -vc '^mca:btl:openib:' <<<"$output")" 0
expect_equal "$(grep ':btl_openib_eager_limit:value:' <<<"$output" | cut -d: -f7)" 12288

expect_status 0 ompi_info -a --parseable --mca btl_tcp_eager_limit 4k
for line in mca:btl:tcp:param:btl_tcp_eager_limit:value:4096 'mca:btl:tcp:version:"mca:2.1.0"' \
    mca:mpi:base:param:mpi_built_with_cuda_support:value:true "path:prefix:$PWD/site" \
    mca:sluice:base:param:single_copy:value:true mca:btl:base:param:btl:source:default; do
    grep -qxF "$line" <<<"$output" || fail "no line $line"
done
[[ $(ompi_info --version | sed -n 1p) =~ ^Open\ MPI\ v[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail 'no version'
expect_equal "$(ompi_info --path libdir)" "                  Libdir: $PWD/site/lib"
expect_contains "$(ompi_info)" '                 MCA btl: tcp (MCA v2.1.0, '
expect_equal "$(ompi_info --type=bool | grep 'parameter "' | grep -vc 'type: bool')" 0

expect_failure "nothing for 'bt all'" ompi_info --param bt all
expect_failure 'must be from 1 to 9' ompi_info --level 10
expect_failure "'--param' is unknown or lacks a value" ompi_info --param btl
expect_failure "bad value '12x'" ompi_info --all --mca eager_limit 12x
