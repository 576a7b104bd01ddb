#!/bin/bash
# Our constants, handles and prototypes are those of the peers' real headers, and all that those
# declare is exported.
source "$SOURCE/tests/tools/lib.bash"
export LC_ALL=C

for peer in openmpi mpich; do "$SOURCE/tests/lab/unpack" "lib$peer-dev" "$PEERS"; done
headers=$PWD/headers
mkdir "$headers"
ln -s "$PEERS"/libopenmpi-dev/usr/lib/*/openmpi/include "$headers/openmpi"
ln -s "$PEERS"/libmpich-dev/usr/include/*/mpich "$headers/mpich"
flags=(-w -fPIC -D_GNU_SOURCE -DOMPI_OMIT_MPI1_COMPAT_DECLS=0 ${SANITIZE:+"-fsanitize=$SANITIZE"})

expand() {
    cc "${flags[@]}" -E -P "${@:2}" -I "$1" -xc - <<<'#include <mpi.h>'
}

# run HEADERS LIBRARY: runs the statements on standard input.
run() {
    {
        cat <<'END'
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
static void show(const char *name, long value) {
    Dl_info place;
    if (dladdr((void *)value, &place)) value -= (long)place.dli_fbase;
    printf("%s %ld\n", name, value);
}
int main(void) {
END
        cat && echo '}'
    } | cc "${flags[@]}" -I "$1" -xc - -xnone "$PREFIX/lib/$2" -o program
    LD_LIBRARY_PATH=$PREFIX/lib ./program
}

compare() {
    local ours=$PREFIX/lib/sluice/$1/include theirs=$headers/$1 library=$2
    # Debian's MPICH is older than the one whose version we report, and lacks 16-byte integers.
    comm -12 <(expand "$ours" -dD | grep -oP '(^#define |^ +)\K(MPIX?|OMPI_COMM)_[A-Z0-9_]+\b(?= )' | sort -u) \
        <(expand "$theirs" -dD | grep -oP '\b(MPIX?|OMPI_COMM)_\w+' | sort -u) |
        grep -vxE 'MPI_(VERSION|INTEGER16|INCLUDED|AINT_FMT_.*)' | sed 's/.*/show("&", (long)&);/' >statements
    for type in MPI_{Status,Aint,Count,Offset,Comm,File,Fint}; do
        echo "show(\"$type\", sizeof($type));"
    done >>statements
    printf 'show("field", (long)&((MPI_Status *)0)->%s);\n' MPI_{SOURCE,TAG,ERROR} >>statements
    (($(wc -l <statements) > 280)) || fail "few constants in common with $1"
    run "$ours" "$library" <statements >our-values
    run "$theirs" "$library" <statements | diff our-values - || fail "constants differ from $1's"

    expand "$theirs" | grep -oP '\bP?MPI_[A-Z]_?[a-z]\w*(?=\()|\b(ompi_(mpi|request|message)_\w+|OMPI_C_\w+)(?= *[;(])' |
        grep -vE '_(function|fn)(_c)?$' | sort -u >their-names
    nm -D --defined-only "$PREFIX/lib/$library" | awk '{ print $3 }' | sort >our-names
    expect_equal "$(comm -23 their-names our-names)" ""

    # C++ libraries have the types in their functions' names.
    for include in "$ours" "$theirs"; do
        c++ -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -I "$include" -c -xc++ - -o named.o <<'END'
#include <mpi.h>
void take(MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_File, MPI_Group, MPI_Info, MPI_Message, MPI_Op,
          MPI_Request, MPI_Status, MPI_Win, MPI_Aint, MPI_Fint) {}
END
        nm named.o | grep -o '_Z4take.*'
    done >mangled
    expect_equal "$(uniq -c mangled | awk '{ print $1 }')" 2

    # A prototype that differs is a conflict. Those left out differ in const alone, or are
    # macros there.
    grep -E '^\w+ MPI_\w+\(' "$ours/mpi.h" | grep -Fwf their-names |
        grep -vE 'MPI_(Type_(hindexed|struct)|Pready_list|.*_(c2f|f2c|.*f08.*))\(' |
        cc "${flags[@]}" -fsyntax-only -include "$theirs/mpi.h" -I "$theirs" -xc -
}

compare openmpi libmpi.so.40
compare mpich libmpi.so.12

# Fortran programs have Open MPI's numbers compiled in.
sed -nE 's/.*parameter \((MPI_\w+)=([0-9]+)\).*/\1 \2/p' "$headers"/openmpi/mpif-{,io-}handles.h |
    sort >their-numbers
sed -nE 's/^#define (MPI_\w+) \(\(MPI_(\w+)\)&ompi_.*/show("\1", MPI_\2_c2f(\1));/p' \
    "$PREFIX/generated/openmpi/mpi.h" | sed s/MPI_Datatype_/MPI_Type_/ |
    run "$PREFIX/generated/openmpi" libmpi.so.40 | sort >our-numbers
join our-numbers their-numbers >both
(($(wc -l <both) > 90)) || fail "few Fortran handles in common"
expect_equal "$(awk '$2 != $3' both)" ""
