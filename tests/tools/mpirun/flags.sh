# Both families of flags and rank variables work, and a wrong flag is explained.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"

variables='echo $OMPI_COMM_WORLD_RANK $PMI_RANK $MPI_LOCALRANKID $OMPI_COMM_WORLD_LOCAL_RANK \
    $OMPI_COMM_WORLD_SIZE $PMI_SIZE $MPI_LOCALNRANKS $OMPI_COMM_WORLD_LOCAL_SIZE'
for flags in '-n 2' '-np 2' '--np=2' '--oversubscribe --allow-run-as-root -c 2 --'; do
    read -ra words <<<"$flags"
    expect_equal "$(mpiexec "${words[@]}" sh -c "$variables" | sort)" \
        $'0 0 0 0 2 2 2 2\n1 1 1 1 2 2 2 2'
done
expect_equal "$(mpirun --use-hwthread-cpus echo | wc -l)" "$(mpirun --map-by hwthread echo | wc -l)"
expect_equal "$(taskset -c 0 mpirun echo | wc -l)" 1

expect_equal "$(B=b mpirun -x A='1 = 2' -x B -genv C c -n 1 -env D d sh -c 'echo $A$B$C$D' : \
    -n 1 -env C=own sh -c 'echo $A$B$C${D-}' | sort)" $'1 = 2bcd\n1 = 2bown'
expect_equal "$(mpirun -n 1 printf '<%s>' '' ' ' -n '$x' '"')" '<>< ><-n><$x><">'
expect_equal "$(mpirun -n 1 --words 3 echo : -x : -n 1 true)" ': -x'

# A program is found in PATH, in the ranks' directory and in mpirun's, and needs no #! line.
mkdir folder
echo pwd >where
chmod +x where
expect_equal "$(mpirun -n 1 where)" "$PWD"
expect_equal "$(mpirun -n 1 -wdir folder ./where)" "$PWD/folder"

printf '#!/bin/sh\necho found\n' >folder/true
chmod +x folder/true
expect_equal "$(mpiexec -n 1 -wdir / -path missing:folder -soft 1:4 -arch any -file notes true)" found

describe=$PROGRAMS/standard/programs/describe-start
expect_equal "$(mpiexec -n 1 "$describe" a b : -n 2 -initial-errhandler abort "$describe" c | sort -u)" \
    $'1|a b|mpi_errors_are_fatal\n2|c|mpi_errors_abort'
printf '\xef\xbb\xbf# Two programs\r\n-n 1 echo a : b # Its colon is text\r\n\r\n-n 2 \\\r\n\techo $c' >programs
expect_equal "$(mpiexec -l -configfile programs | sort)" $'[0] a : b\n[1] $c\n[2] $c'
expect_failure 'cannot name one too' mpiexec --app programs true
printf -- '-n 1 true\n-n many true\n' >programs
expect_failure 'programs:2: -n needs a whole number' mpiexec -configfile programs
echo '-configfile programs' >programs
expect_failure 'only one -configfile' mpiexec -configfile programs
expect_failure 'names no program' mpiexec -configfile /dev/null

expect_equal "$(mpirun -n 2 --tag-output printf 'a\nb' | sort)" \
    $'[1,0]<stdout>:a\n[1,0]<stdout>:b\n[1,1]<stdout>:a\n[1,1]<stdout>:b'
expect_equal "$(mpirun -l -n 1 echo a)" '[0] a'
expect_contains "$(mpirun --version)" Sluice
expect_contains "$(mpirun --help)" --hostfile

expect_failure 'unknown flag --frobnicate' mpirun --frobnicate true
expect_failure 'from 1 to 4194304, not "12x"' mpirun -n 12x true
expect_failure 'not "0"' mpirun -n 0 true
expect_failure 'not "99999999999"' mpirun -n 99999999999 true
expect_failure '--mca must be followed by NAME VALUE' mpirun --mca btl
expect_failure 'no program' mpirun -n 1 true :
expect_failure 'cannot bind to "cor"' mpirun --bind-to cor true
expect_failure 'cannot map by "ppr:2"' mpirun --map-by ppr:2 true
expect_failure 'cannot enter the directory' mpirun -n 1 -wdir missing true
expect_failure 12x mpirun --mca eager_limit 12x -n 1 true
expect_failure 12x mpirun -x OMPI_MCA_btl_vader_eager_limit=12x -n 1 true

# Each program's environment is made afresh, also after --mca has changed mpirun's own.
expect_equal "$(mpirun --mca spin_time 0 -n 1 -env A 1 printenv A : -n 1 -env A 2 printenv A | sort | xargs)" '1 2'
