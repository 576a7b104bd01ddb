"""Which calls Fortran has, what their procedures are called, and how it sees their parameters."""

import tables
from tables import Call, Parameter

# MPI_SIZEOF has a procedure for each rank of these. The names are Open MPI's.
SIZED_TYPES = {
    "character": ("character", 1),
    "logical": ("logical(4)", 4),
    **{f"int{8 * size}": (f"integer({size})", size) for size in (1, 2, 4, 8)},
    **{f"real{8 * size}": (f"real({size})", size) for size in (4, 8, 16)},
    **{f"complex{8 * size}": (f"complex({size})", 2 * size) for size in (4, 8, 16)},
}
MOST_DIMENSIONS = 15
# Removed calls, whose addresses are plain integers in Fortran, and the C calls that replaced them.
REPLACED = {
    "MPI_Address": "MPI_Get_address",
    **{f"MPI_Type_{name}": f"MPI_Type_create_{name}" for name in ("hvector", "hindexed", "struct")},
}


def sizeof_name(type_name: str, rank: int) -> str:
    return f"mpi_sizeof_{type_name}_{f'r{rank}' if rank else 'scalar'}"


def read_calls() -> list[Call]:
    """The tool interface and the conversions of handles are for C alone."""
    chapters = [chapter for chapter in tables.read_chapters() if chapter.name != "handles"]
    return [call for chapter in chapters for call in chapter.calls if "tool" not in call.flags]


def form(p: Parameter) -> str:
    """The Fortran column of kinds.txt, told apart further where the standard does so by name."""
    if p.kind.name.startswith("short_attribute"):
        return "attribute"
    if p.kind.fortran == "pointer" and p.name.startswith("logical_"):
        return "any_logical"
    return "detached" if p.name == "buffer_addr" else p.kind.fortran


def parameters(call: Call) -> list[Parameter]:
    return [p for p in call.declared() if form(p) != "absent"]


def has(call: Call, wanted: str) -> bool:
    return any(form(p) == wanted for p in parameters(call))


def has_ierror(call: Call) -> bool:
    return not call.result and call.name != "MPI_Pcontrol"


def is_hand_written(call: Call) -> bool:
    """Attributes' values and the removed calls' addresses differ from C's in size or meaning."""
    if call.name in REPLACED:
        return False
    removed = call.name.startswith("MPI_") and call.abis == ["openmpi", "mpich"]
    takes_address = any(p.kind.c_type == "MPI_Aint" for p in call.parameters)
    return has(call, "attribute") or (takes_address and (removed or call.result is not None))


def is_kept(call: Call, p: Parameter) -> bool:
    """Whether MPI may use the address after the call. Without the attribute TARGET, gfortran
    assumes that it does not, whatever ASYNCHRONOUS says."""
    if call.name == "MPI_Grequest_start":
        return p.name == "extra_state"
    outlasts = call.name.removesuffix("_c").endswith("_begin") or any(
        each.name in ("request", "win") for each in call.parameters
    )
    return form(p) == "choice" and (outlasts or p.kind.name in ("memory", "location"))


def is_bound_to_c(call: Call, abi: str) -> bool:
    """In the standard mpi_f08. Otherwise gfortran would pass a temporary copy of `a%x`."""
    kept = any(form(p) == "choice" and is_kept(call, p) for p in parameters(call))
    return kept and abi == "standard"


def f08_name(call: Call, abi: str) -> str:
    """Open MPI passes a buffer's address; the others pass its descriptor."""
    return call.name + ("_f08ts" if has(call, "choice") and abi != "openmpi" else "_f08")


def needs_f08_body(call: Call, abi: str) -> bool:
    """Any other procedure of mpi_f08 takes the same arguments as that of mpif.h."""
    differs = f08_name(call, abi).endswith("ts") or has(call, "detached")
    return differs and call.name not in REPLACED


def symbol(name: str) -> str:
    return name.lower() + "_"


def short_name(handle_type: str) -> str:
    """As in MPI_Type_f2c."""
    return handle_type.removeprefix("MPI_").replace("Datatype", "Type")
