#!/bin/bash
# Flow control's protocols hold on every interleaving, and the models notice when they are broken.
# test: timeout=180
# shellcheck source=tests/tools/lib.bash
source "$SOURCE/tests/tools/lib.bash"

# verify MODEL [SPIN-OPTION...]
verify() {
    spin "${@:2}" -a "$1" >/dev/null
    cc -w -DSAFETY -o pan pan.c
    ./pan -w20
}

# expect_broken MODEL SED-SCRIPT [SPIN-OPTION...]
expect_broken() {
    sed "$2" "$1" >broken.pml
    expect_contains "$(verify broken.pml "${@:3}")" "pan:1: assertion violated"
}

models=$SOURCE/tests/model
expect_contains "$(verify "$models/flow.pml" -DCREDIT=0)" "errors: 0"
expect_contains "$(verify "$models/flow.pml" -DCREDIT=1)" "errors: 0"
expect_contains "$(verify "$models/credit.pml")" "errors: 0"
expect_contains "$(verify "$models/standstill.pml")" "errors: 0"

# A wildcard receive that takes any offer gets messages out of order.
expect_broken "$models/flow.pml" 's/ && !first -> up!NOT_FIRST/ \&\& false -> up!NOT_FIRST/' -DCREDIT=0
# A receiver that lends to whoever is short passes its budget.
expect_broken "$models/credit.pml" 's/lent == loan\[s\] ||/true ||/'
# A token that ignores activity relieves ranks that are moving.
expect_broken "$models/standstill.pml" 's/balance\[origin\] == 0 ->/true ->/'
# If each token yields to any other, none gets round.
expect_broken "$models/standstill.pml" 's/origin < j/origin != j/'
