"""Prints the manual's list of the calls that are not built: unbuilt.py > docs/unsupported.md."""

import textwrap

import tables

INTRODUCTION = """# Calls that are not built

These calls are declared and exported, and raise `MPI_ERR_UNSUPPORTED_OPERATION`. So do their
large-count and profiling forms.

`python3 api/unbuilt.py` prints this page from the table of calls."""

if __name__ == "__main__":
    print(INTRODUCTION)
    for chapter in tables.read_chapters():
        names = [f"`{call.name}`" for call in chapter.calls if not call.built and not call.large]
        if names:
            print(f"\n## api/calls/{chapter.name}.txt\n\n{textwrap.fill(', '.join(names), 100)}")
