#!/bin/bash
# `sluice run` swaps the library under a program, and is otherwise unseen.
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip 'the program would need the sanitizers too'

echo 'int MPI_Get_library_version(char *text, int *length) { return 1; }' >other.c
echo 'int MPI_Get_library_version(char *text, int *length), puts(const char *);
int main(void) { char text[8192]; int n; return MPI_Get_library_version(text, &n) || !puts(text); }' >main.c
for name in libmpi.so.40 libmpi.so.12; do
    cc -shared -fPIC other.c -Wl,-soname,$name -o $name
    cc main.c ./$name -Wl,--disable-new-dtags,-rpath,"$PWD" -o prebuilt
    expect_status 1 ./prebuilt
    expect_contains "$(sluice run ./prebuilt)" Sluice
done

expect_equal "$(sluice run printf '%s|' 'a b' '' --help)" 'a b||--help|'
expect_status 9 sluice run sh -c 'exit 9'
expect_status 127 sluice run ./missing
expect_status 2 sluice run
expect_status 2 sluice walk
