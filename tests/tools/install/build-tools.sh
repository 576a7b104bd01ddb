#!/bin/bash
# CMake, Meson, pkg-config and autoconf find a moved install ahead of Open MPI, in three languages.
# test: timeout=240
source "$SOURCE/tests/tools/install/lib.bash"
built_with FORTRAN || skip 'built without gfortran'
install_and_move moved
cp -r "$project" project
programs=(in-c in-cpp in-fortran)

# Open MPI's pkg-config files stand where a system's would: last. CI installs its wrappers.
"$SOURCE/tests/lab/unpack" libopenmpi-dev "$PEERS"
PKG_CONFIG_LIBDIR=$(echo "$PEERS"/libopenmpi-dev/usr/lib/*/pkgconfig)
export PKG_CONFIG_LIBDIR
expect_contains "$(<"$PKG_CONFIG_LIBDIR/ompi-c.pc")" 'Open MPI'

on_path() { PATH=$home/bin:$PATH "$@"; }
by_packages() { PKG_CONFIG_PATH=$home/lib/pkgconfig "$@"; }

expect_status 0 on_path cmake -S project -B by-cmake -G Ninja
expect_contains "$output" "launcher: $home/bin/mpiexec -n"
expect_contains "$output" 'styles: TRUE TRUE TRUE'
expect_status 0 ninja -C by-cmake
expect_built "${programs[@]/#/by-cmake/}"

expect_status 0 by_packages meson setup by-meson project
expect_status 0 ninja -C by-meson
expect_built "${programs[@]/#/by-meson/}"

# Meson asks the wrappers only if pkg-config knows of no Open MPI.
PKG_CONFIG_LIBDIR=$PWD expect_status 0 on_path meson setup by-meson-wrappers project
expect_status 0 ninja -C by-meson-wrappers
expect_built "${programs[@]/#/by-meson-wrappers/}"

for way in cc:size.c:mpi-c c++:size.cpp:mpi-cxx gfortran:size.f90:mpi-fort; do
    IFS=: read -r compiler file package <<<"$way"
    read -ra flags <<<"$(by_packages pkg-config --cflags --libs "$package")"
    "$compiler" "project/$file" "${flags[@]}" -o by-pkg-config
    expect_built ./by-pkg-config
done

# A peer's interface has a prefix of its own.
abi=openmpi
expect_status 0 cmake -S project -B for-openmpi -G Ninja "-DMPI_HOME=$home/lib/sluice/openmpi"
expect_contains "$output" 'styles: TRUE TRUE TRUE'
expect_status 0 ninja -C for-openmpi
expect_built "${programs[@]/#/for-openmpi/}"
abi=mpich
PKG_CONFIG_PATH=$home/lib/sluice/mpich/lib/pkgconfig expect_status 0 meson setup for-mpich project
expect_status 0 ninja -C for-mpich
expect_built "${programs[@]/#/for-mpich/}"
abi=standard

cd project
autoconf
expect_status 0 on_path ./configure
expect_status 0 on_path make
expect_built "${programs[@]/#/./}"
