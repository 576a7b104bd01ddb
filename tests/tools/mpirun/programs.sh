# A flag after a colon, or on a line of a file, belongs to that program alone.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
pretend_hosts

printf '#!/bin/sh\necho "$PMI_RANK:${A-}${B-}${PWD#"$HOME"}"\n' >show
chmod +x show
mkdir folder
shown() { mpirun "$@" | sort | xargs; }

expect_equal "$(shown -n 1 -x A=1 show : -n 1 -x A=7 -x B=b show : -n 1 show)" '0:1 1:7b 2:1'
expect_equal "$(shown -H a -n 1 show : -H b -n 1 -x A=7 show : -n 1 -genv B b show)" '0:b 1:7b 2:b'
expect_equal "$(DISPLAY=d SLUICE_REMOTE_SHELL="env -u DISPLAY $PWD/shell" \
    shown -H a -n 1 sh -c 'echo 0${DISPLAY-}' : \
    -n 1 -envlist DISPLAY sh -c 'echo 1${DISPLAY-}')" '0 1d'
expect_equal "$(shown -x B=b : -n 1 -x A=1 show : -n 1 show)" '0:1b 1:b'
printf -- '-n 1 -x A=1 show\n-n 1 -x A=2 -wdir . show\n-n 1 show\n' >programs
expect_equal "$(shown --app programs)" '0:1 1:2/. 2:'
expect_equal "$(shown -x A=0 -env B b -wdir folder --app programs)" '0:1b/folder 1:2b/. 2:0b/folder'

map() { mpirun --display-map "$@" | xargs; }
expect_equal "$(map -H a:4,b:4 -N 1 true : -N 3 true)" 'a: ranks 0,2-4 b: ranks 1,5-7'
expect_equal "$(map -H a:4,b:4 -n 2 true : -n 4 --map-by node true)" 'a: ranks 0-2,4 b: ranks 3,5'
expect_equal "$(map -H a:4,b:4 -N 2 -n 2 true : -n 2 true)" 'a: ranks 0-1 b: ranks 2-3'
expect_equal "$(map -H a:2,b:2 -n 1 true : -ppn 1 true : true)" 'a: ranks 0-1 b: ranks 2-3'
expect_equal "$(HWLOC_SYNTHETIC='package:1 core:2 pu:1' map -H a,b -N 1 true : --map-by ppr:2:socket true)" \
    'a: ranks 0,2-3 b: ranks 1,4-5'
