#!/bin/bash
# Every command has help, a manual page that shows all of its flags, and bash completion.
source "$SOURCE/tests/tools/lib.bash"
# shellcheck source=/dev/null
source "$PREFIX/share/bash-completion/completions/sluice"

render() { groff -man -ww -Tascii -P-cbou -rLL=200n "$PREFIX/share/man/$1" 2>warnings; }

for path in "$PREFIX"/bin/*; do
    name=${path##*/}
    expect_status 0 "$name" --help
    expect_equal "${output:0:7}" 'Usage: '
    [[ -e $PREFIX/share/bash-completion/completions/$name ]] || fail "no completion for $name"
    complete -p "$name" >/dev/null
    page=$(render "man1/$name.1")
    expect_equal "$(<warnings)" ''
    while read -r flag _; do expect_contains "$page" "$flag"; done < <(_sluice_flags "$name")
done
expect_contains "$(render man1/mpiexec.1)" 'mpirun -n 1 ./manager : -n 7 ./worker'
page=$(render man5/sluice.conf.5)
expect_equal "$(<warnings)" ''
for name in $(sluice info --names); do expect_contains "$page" "$name"; done

# Each flag in the synopsis of one of sluice's commands is explained.
for command in $(sluice --help | awk '/^  sluice [a-z]/ { print $2 }'); do
    expect_status 0 sluice "$command" --help
    read -ra synopsis <<<"$output"
    for word in "${synopsis[@]}"; do
        if [[ $word =~ --[a-z-]+ ]]; then expect_contains "$output" $'\n'"  ${BASH_REMATCH[0]} "; fi
    done
done

# What Tab offers at the end of a line.
offers() {
    COMP_LINE=$1 COMP_POINT=${#1} _sluice_complete "${1%% *}" "${1##*[ :]}"
    printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort -u | xargs
}
mkdir work
expect_equal "$(offers 'mpirun -n 4 --host')" '--host --hostfile --hostlist --hosts --hosts-group'
expect_equal "$(offers 'mpiexec -hostf')" '-hostfile'
expect_equal "$(offers 'mpirun -H a:2,b:2 -mca btl_tcp_if_')" 'btl_tcp_if_exclude btl_tcp_if_include'
expect_equal "$(offers 'mpirun --mca btl tcp --bind-to so')" socket
expect_equal "$(offers 'mpirun --wdir wo')" work
expect_equal "$(offers 'mpirun -n 2 ompi_in')" ompi_info
expect_equal "$(offers 'mpirun -n 2 ./app --host')" ''
expect_equal "$(offers 'mpirun -n 2 ./app : --wd')" '--wdir'
expect_equal "$(offers 'sluice in')" info
expect_equal "$(offers 'sluice info flow_b')" flow_budget
expect_equal "$(offers 'sluice plan --lo')" --locked-memory
expect_equal "$(offers 'sluice queues --')" '--all --json'
expect_equal "$(offers 'ompi_info --par')" '--param --parsable'
expect_equal "$(offers 'mpicc --showme:li')" 'libdirs libs link'
