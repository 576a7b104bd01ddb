# What the script tests share. Source it first: it puts Sluice on PATH and moves to an empty
# directory, which is also HOME and is removed at the end.
set -euo pipefail
: "${PREFIX:?the build tree}" "${SOURCE:?the source tree}"
PATH=$PREFIX/bin:$PATH
scratch=$(mktemp -d "$PREFIX/tests/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

# Names the line of the test script that led here.
fail() {
    echo "${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# built_with PART: whether the build has an optional part, such as PMIX.
built_with() {
    grep -qx "#define HAVE_$1 1" "$PREFIX/generated/base/parts.h"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# expect_contains TEXT PART
expect_contains() {
    [[ $1 == *"$2"* ]] || fail "no '$2' in '$1'"
}

# expect_status STATUS COMMAND...: leaves both of the command's streams in $output.
expect_status() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    ((status == $1)) || fail "status $status, not $1, from: ${*:2}"$'\n'"$output"
}

# expect_failure PART COMMAND...: the command fails, and says PART.
expect_failure() {
    if output=$("${@:2}" 2>&1); then fail "no failure from: ${*:2}"$'\n'"$output"; fi
    expect_contains "$output" "$1"
}
