#!/bin/bash
# On a mock device, the tools show the values and sources that a running job reports.
source "$SOURCE/tests/tools/verbs/lib.bash"
name=btl_openib_receive_queues
values() { grep -o 'verbs_[a-z_]* = .*' | sed 's/; also called .*//; s/  (/ (/; s/ ""//' | tr -s ' ' | sort; }

# expect_agreement SOURCE OPTION...
expect_agreement() {
    local options=(--mca btl 'self,openib' "${@:2}") in_job queues
    in_job=$(with_mock mpirun -n 3 --mca mpi_show_mca_params all "${options[@]}" "$all_pairs" 8 1 2>&1 | values)
    expect_equal "$(with_mock sluice info --ranks 3 --hosts 1 "${options[@]}" | values)" "$in_job"
    queues=$(awk '$1 == "verbs_receive_queues" { print $3 }' <<<"$in_job")
    expect_contains "$(with_mock ompi_info --all --ranks 3 --hosts 1 "${options[@]}" | grep btl_openib_receive)" \
        "(current value: \"$queues\", data source: $1,"
}

expect_agreement default
printf '%s\n' '[Mock]' 'vendor_id = 0x1234' 'vendor_part_id = 7' 'receive_queues = S,4096,31' >site.ini
export SLUICE_VERBS_DEVICE_FILES=site.ini
expect_agreement "file ($PWD/site.ini:4)"
mkdir .openmpi
echo "$name = S,4096,32" >.openmpi/mca-params.conf
expect_agreement "file ($PWD/.openmpi/mca-params.conf:1)"
echo "-mca $name S,4096,33" >tune
expect_agreement "file ($PWD/tune:1)" --tune tune
export "OMPI_MCA_$name=S,4096,34"
expect_agreement environment
expect_agreement 'command line' --mca $name P,128,16:S,4096,35

expect_status 0 with_mock sluice info
expect_contains "$output" 'verbs   used between hosts'
expect_contains "$output" 'mock0:1 (vendor 0x1234, part 7): passed over: it is not active'
expect_contains "$output" 'mock0:2 (vendor 0x1234, part 7): chosen'
