"""Lists what is generated for Fortran."""

from collections.abc import Iterator
from pathlib import Path

import tables

from fortran import constants, glue, interfaces, routines, symbols


def files(generated: Path, include: Path) -> Iterator[tuple[Path, str]]:
    sections, handles = tables.read_constants(), tables.read_handles()
    calls = routines.read_calls()
    for abi in tables.ABIS:
        offered = [
            call
            for call in calls
            if abi in call.abis or call.name in routines.REPLACED or routines.is_hand_written(call)
        ]
        yield generated / abi / "calls.c", glue.source(offered, abi, "")
        yield generated / abi / "profiled_calls.c", glue.source(offered, abi, "P")
        yield generated / abi / "data.c", symbols.data_source(handles, abi)
        yield generated / abi / "names.ld", symbols.linker_script(offered, handles, abi)
    current = [call for call in calls if "standard" in call.abis]
    yield include / "mpif.h", constants.include_file(sections, handles)
    yield generated / "sluice_mpi_types.f90", constants.types_module(sections, handles)
    yield generated / "mpi.f90", interfaces.module(current, handles, modern=False)
    yield generated / "mpi_f08.f90", interfaces.module(current, handles, modern=True)
