#!/bin/bash
# The Debian package runs a job, leaves the system's MPI in place until asked, and goes cleanly.
# test: timeout=180
source "$SOURCE/tests/tools/install/lib.bash"
command -v dpkg-shlibdeps >/dev/null || skip "Debian's dpkg-dev is not installed"
PATH=${PATH#"$PREFIX/bin:"}:/usr/sbin:/sbin

DPKG_DEB_COMPRESSOR_TYPE=none expect_status 0 "$SOURCE/packaging/make-deb" "$PREFIX" .
expect_contains "$(dpkg-deb --field sluice_*.deb Depends)" libhwloc15

# A system of its own, with another MPI's launcher at MPICH's priority.
root=$PWD/system
mkdir -p "$root"/{usr/bin,etc/alternatives,var/log,var/lib/dpkg/alternatives}
manage() { dpkg --root "$root" --log log --force-not-root,script-chrootless,depends "$@"; }
choose() { update-alternatives --root "$root" --quiet "$@"; }
chosen() { readlink "$root/etc/alternatives/$1"; }
touch "$root/usr/bin/mpirun.other"
choose --install /usr/bin/mpirun mpirun /usr/bin/mpirun.other 40

expect_status 0 manage --install sluice_*.deb
expect_equal "$(chosen mpirun)" /usr/bin/mpirun.other
expect_equal "$(chosen mpicxx)" /usr/bin/mpicxx.sluice
expect_equal "$(ls "$root/usr/lib")" sluice

home=$root/usr/lib/sluice
"$root/usr/bin/mpicc.sluice" "$project/size.c" -o size
expect_built ./size
expect_equal "$("$root/usr/bin/mpirun.sluice" -n 2 ./size)" $'MPI 5 of 2\nMPI 5 of 2'
expect_equal "$("$root/usr/bin/mpic++.sluice" --showme:command)" c++

choose --set mpirun /usr/bin/mpirun.sluice
expect_status 0 manage --install sluice_*.deb
expect_equal "$(chosen mpiexec)" /usr/bin/mpiexec.sluice

expect_status 0 manage --purge sluice
expect_equal "$(chosen mpirun)" /usr/bin/mpirun.other
expect_equal "$(find "$root" -name '*sluice*' -o -name mpicc)" ''
