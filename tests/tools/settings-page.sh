#!/bin/bash
# The manual's tables of settings and flags agree with the declarations.
source "$SOURCE/tests/tools/lib.bash"

"$SOURCE/scripts/settings-page" "$PREFIX" | diff "$SOURCE/docs/settings.md" - ||
    fail 'docs/settings.md is out of date; run "make docs"'
"$SOURCE/scripts/flags-page" "$PREFIX" | diff "$SOURCE/docs/flags.md" - ||
    fail 'docs/flags.md is out of date; run "make docs"'
