#!/bin/bash
# A build says which optional parts it leaves out, and fails if one that was demanded is missing.
# test: timeout=240
source "$SOURCE/tests/tools/lib.bash"

# As if only the required libraries were installed.
install /dev/stdin hiding <<'END'
#!/bin/bash
[[ ! $* =~ pmix|libibverbs|libfabric|ucx ]] && exec pkg-config "$@"
END
export PKG_CONFIG=$PWD/hiding
configure() { cmake -S "$SOURCE" -B without -G Ninja -DSLUICE_TEST_ABIS= "$@"; }

expect_status 0 configure -DSLUICE_WITH_FORTRAN=OFF
for part in PMIX VERBS FABRIC UCX; do
    expect_contains "$output" "Left out $part, as the pkg-config package"
done
expect_contains "$output" 'Left out FORTRAN, as SLUICE_WITH_FORTRAN is OFF'
expect_status 1 grep -E 'src/.*(pmix_store|/fabric/|/ucx/|/rdma/)' without/compile_commands.json
[[ ! -e without/bin/mpifort ]] || fail 'mpifort was made without a compiler'
expect_equal "$(grep ^CMAKE_INSTALL_PREFIX: without/CMakeCache.txt)" CMAKE_INSTALL_PREFIX:PATH=/opt/sluice

expect_failure 'SLUICE_WITH_PMIX is ON, but' configure -DSLUICE_WITH_PMIX=ON
expect_failure 'must be AUTO, ON or OFF' configure -DSLUICE_WITH_PMIX=maybe
