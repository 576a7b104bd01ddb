#!/bin/bash
# The manual lists exactly the calls that are not built.
source "$SOURCE/tests/tools/lib.bash"

python3 -B "$SOURCE/api/unbuilt.py" | diff "$SOURCE/docs/unsupported.md" - ||
    fail "run: python3 api/unbuilt.py > docs/unsupported.md"
