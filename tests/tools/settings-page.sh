#!/bin/bash
# The manual's table of settings agrees with the declarations.
source "$SOURCE/tests/tools/lib.bash"

"$SOURCE/scripts/settings-page" "$PREFIX" | diff "$SOURCE/docs/settings.md" - ||
    fail 'docs/settings.md is out of date; run "make docs"'
