"""Generates the front ends from the tables: generate.py GENERATED_DIRECTORY PREFIX."""

import sys
from pathlib import Path

import checker
import headers
import tables
import translations
import wrappers
from fortran.files import files as fortran_files

NOTICE = "/* Generated from the tables in api/. */\n"


def write(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, so that it is not compiled again."""
    text = ("" if text.startswith(("/*", "!")) else NOTICE) + text.rstrip() + "\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(generated: Path, prefix: Path) -> None:
    includes = {abi: prefix / f"lib/sluice/{abi}/include" for abi in tables.ABIS}
    includes["standard"] = prefix / "include"
    sections, handles = tables.read_constants(), tables.read_handles()
    chapters = tables.read_chapters()
    write(generated / "base/constants.h", headers.core_constants(sections))
    for abi in tables.ABIS:
        calls = {c.name: [call for call in c.calls if abi in call.abis] for c in chapters}
        everything = [call for listed in calls.values() for call in listed]
        hot_headers = {
            h for c in chapters for h in c.headers if any("hot" in k.flags for k in c.calls)
        }
        hot = [call for call in everything if "hot" in call.flags]
        checked = [call for call in everything if checker.Checked(call).is_needed()]
        files = {
            **dict(headers.headers(abi, sections, handles, everything, public=False)),
            "named_values.h": translations.values_header(abi, sections, handles),
            "typed_handles.h": translations.handles_header(handles),
            "hot.c": wrappers.source(sorted(hot_headers), hot, abi, checked),
            "calls/checked.c": checker.source([h for c in chapters for h in c.headers], checked),
        }
        for chapter in chapters:
            rest = [call for call in calls[chapter.name] if "hot" not in call.flags]
            files[f"calls/{chapter.name}.c"] = wrappers.source(chapter.headers, rest, abi, checked)
        if abi == "openmpi":
            files["calls/symbols.c"] = translations.openmpi_symbols(handles)
        for name, text in headers.headers(abi, sections, handles, everything, public=True):
            write(includes[abi] / name, text)
        for name, text in files.items():
            write(generated / abi / name, text)
        for stale in (generated / abi).glob("calls/*.c"):
            if f"calls/{stale.name}" not in files:
                stale.unlink()
    for path, text in fortran_files(generated / "fortran", includes):
        write(path, text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
