"""Usage, from api/: python -m fortran GENERATED_DIRECTORY INCLUDE_DIRECTORY."""

import sys
from pathlib import Path

import tables

from fortran import constants, glue, interfaces, routines, symbols


def write(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, so that it is not compiled again."""
    notice = "Generated from the tables in api/."
    is_fortran = path.name == "mpif.h" or path.suffix == ".f90"
    text = (f"! {notice}" if is_fortran else f"/* {notice} */") + f"\n{text.rstrip()}\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(generated: Path, include: Path) -> None:
    sections, handles = tables.read_constants(), tables.read_handles()
    calls = routines.read_calls()
    for abi in tables.ABIS:
        offered = [call for call in calls if abi in call.abis or routines.is_hand_written(call)]
        write(generated / abi / "calls.c", glue.source(offered, abi, ""))
        write(generated / abi / "profiled_calls.c", glue.source(offered, abi, "P"))
        write(generated / abi / "data.c", symbols.data_source(handles, abi))
        write(generated / abi / "names.ld", symbols.linker_script(offered, handles, abi))
    current = [call for call in calls if "standard" in call.abis]
    write(include / "mpif.h", constants.include_file(sections, handles))
    write(generated / "sluice_mpi_types.f90", constants.types_module(sections, handles))
    write(generated / "mpi.f90", interfaces.module(current, handles, modern=False))
    write(generated / "mpi_f08.f90", interfaces.module(current, handles, modern=True))


main(Path(sys.argv[1]), Path(sys.argv[2]))
