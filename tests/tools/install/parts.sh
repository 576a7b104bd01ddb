#!/bin/bash
# A build says which optional parts it leaves out, and fails if one that was demanded is missing.
source "$SOURCE/tests/tools/lib.bash"

# As if only the required libraries were installed.
mkdir packages
for package in hwloc libsodium; do
    sed '/^Requires.private/d' "$(pkg-config --path $package)" >packages/$package.pc
done
export PKG_CONFIG_LIBDIR=$PWD/packages PKG_CONFIG_PATH=
configure() { cmake -S "$SOURCE" -B without -G Ninja -DSLUICE_TEST_ABIS= "$@"; }

expect_status 0 configure -DSLUICE_WITH_FORTRAN=OFF
expect_contains "$output" 'Left out PMIX, as the pkg-config package pmix was not found'
expect_contains "$output" 'Left out FORTRAN, as SLUICE_WITH_FORTRAN is OFF'
expect_status 1 grep pmix_store.c without/compile_commands.json
[[ ! -e without/bin/mpifort ]] || fail 'mpifort was made without a compiler'
expect_equal "$(grep ^CMAKE_INSTALL_PREFIX: without/CMakeCache.txt)" CMAKE_INSTALL_PREFIX:PATH=/opt/sluice

expect_failure 'SLUICE_WITH_PMIX is ON, but' configure -DSLUICE_WITH_PMIX=ON
expect_failure 'must be AUTO, ON or OFF' configure -DSLUICE_WITH_PMIX=maybe
