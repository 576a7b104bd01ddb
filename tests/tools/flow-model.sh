#!/bin/bash
# The flow-control protocol holds on every interleaving, and the model notices when it is broken.
# shellcheck source=tests/tools/lib.bash
source "$SOURCE/tests/tools/lib.bash"

# verify MODEL CREDIT
verify() {
    spin -DCREDIT="$2" -a "$1" >/dev/null
    cc -w -DSAFETY -o pan pan.c
    ./pan -w20
}

model=$SOURCE/tests/model/flow.pml
expect_contains "$(verify "$model" 0)" "errors: 0"
expect_contains "$(verify "$model" 1)" "errors: 0"

# A wildcard receive that takes any offer gets messages out of order.
sed 's/ && !first -> up!NOT_FIRST/ \&\& false -> up!NOT_FIRST/' "$model" >broken.pml
expect_contains "$(verify broken.pml 0)" "assertion violated"
