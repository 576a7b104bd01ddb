#!/bin/bash
# The module file finds a moved installation, also through a link, and unloads without a trace.
source "$SOURCE/tests/tools/install/lib.bash"
modules=/usr/share/modules/init/bash
[[ -e $modules ]] || skip 'Environment Modules is not installed'

install_and_move moved
mkdir -p site/sluice
ln -s "$home"/share/modulefiles/sluice/* site/sluice
set +u
# shellcheck disable=SC1090
source $modules

for folder in "$home/share/modulefiles" "$PWD/site"; do
    before=$PATH
    module use "$folder"
    module load sluice
    expect_equal "$(command -v mpirun)" "$home/bin/mpirun"
    expect_equal "$(realpath "$(pkg-config --variable prefix sluice)")" "$home"
    expect_equal "$MPI_HOME" "$home"
    [[ $MANPATH == "$home/share/man:"* && $MANPATH: == *::* ]] || fail "MANPATH is $MANPATH"
    module unload sluice
    module unuse "$folder"
    expect_equal "$PATH,$MPI_HOME" "$before,"
done
