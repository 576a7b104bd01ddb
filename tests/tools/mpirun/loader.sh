# Prebuilt programs load Sluice, whatever their RPATH, from an install that has moved.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
[[ -z $SANITIZE ]] || skip "a plain program cannot load a library that has sanitizers"

mkdir other 'moved to' && cp -a "$PREFIX/bin" "$PREFIX/lib" 'moved to'
cat >program.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int MPI_Get_library_version(char *text, int *length);
int main(int count, char **arguments) {
    static char text[8192];
    Dl_info library;
    MPI_Get_library_version(text, &count);
    dladdr(dlsym(dlopen(arguments[1], RTLD_NOW), "MPI_Get_library_version"), &library);
    printf("%s %s\n", text[0] ? "ours" : "other", library.dli_fname);
}
END
for name in libmpi.so.40 libmpi.so.12 libmpich.so.12; do
    cc -shared -Wl,-soname,$name -o other/$name -x c - <<<'void MPI_Get_library_version(void) {}'
    cc -D_GNU_SOURCE -o program program.c other/$name -Wl,--disable-new-dtags,-rpath,"$PWD/other"
    expect_equal "$(./program $name)" "other $PWD/other/$name"
    expect_equal "$(mpirun --mca redirect_libraries 0 -n 1 ./program $name)" "other $PWD/other/$name"
    for asked in $name "$PWD/other/$name"; do
        expect_equal "$('moved to/bin/mpirun' -n 1 -x LD_LIBRARY_PATH="$PWD/other" ./program "$asked")" \
            "ours $PWD/moved to/lib/$name"
    done
done
for abi in openmpi mpich; do
    [[ -e $PROGRAMS/$abi/programs/act ]] || continue
    expect_equal "$(mpirun -n 2 "$PROGRAMS/$abi/programs/act")" '2 ranks, sum 1'
done

# Being audited must not keep out a library with much static thread-local storage, as jemalloc has.
for bytes in 3000 900000; do
    cc -shared -fPIC -ftls-model=initial-exec -o lib$bytes.so -x c - \
        <<<"_Thread_local char in${bytes}[$bytes]; char *find$bytes(void) { return in$bytes; }"
done
greedy=(-x LD_PRELOAD="$PWD/lib3000.so:$PWD/lib900000.so" -x GLIBC_TUNABLES=glibc.malloc.perturb=1)
expect_equal "$(mpirun -n 1 "${greedy[@]}" ./program libmpich.so.12)" "ours $PREFIX/lib/libmpich.so.12"
expect_contains "$(mpirun -n 1 "${greedy[@]}" sh -c 'echo "$1 $GLIBC_TUNABLES"' - 'a  b')" \
    'a  b glibc.malloc.perturb=1:'
expect_status 1 mpirun -n 1 printenv GLIBC_TUNABLES
