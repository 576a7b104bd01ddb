# What the tests of an installation share.
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip 'the programs would need the sanitizers too'

# A project for every build tool, whose programs print "MPI 5 of SIZE".
# shellcheck disable=SC2034
project=$SOURCE/tests/tools/install/project

# install_and_move FOLDER: sets $home.
install_and_move() {
    home=$PWD/$1
    cmake --install "$PREFIX" --prefix "$PWD/first" >/dev/null
    mv first "$home"
    PATH=${PATH#"$PREFIX/bin:"}
}

# expect_built PROGRAM...: each finds the library of $abi in $home, needs no other MPI's, and runs.
expect_built() {
    local program libraries library=libmpi_abi.so.1 version=5
    case ${abi-} in
    openmpi) library=libmpi.so.40 version=3 ;;
    mpich) library=libmpi.so.12 ;;
    esac
    for program; do
        libraries=$(ldd "$program")
        expect_contains "$libraries" "$library => $home/lib/"
        [[ ${libraries//"$library"/} != *libmpi@(|_abi).so* ]] || fail "$program needs another MPI: $libraries"
        expect_equal "$("$program")" "MPI $version of 1"
    done
}
