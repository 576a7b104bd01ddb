"""Writes mpif.h, and the constants and types of the modules. All have the standard ABI's values."""

from collections.abc import Iterator
from string import Template

from tables import HERE, Constant, HandleKind, Section

from fortran import routines, symbols

# Each sentinel is alone in a common block, whose address the library knows.
SENTINELS = {
    "BOTTOM": "integer {}",
    "IN_PLACE": "integer {}",
    "BUFFER_AUTOMATIC": "integer, target :: {}",
    "ARGV_NULL": "character {}(1)",
    "ARGVS_NULL": "character {}(1, 1)",
    "ERRCODES_IGNORE": "integer {}(1)",
    "UNWEIGHTED": "integer {}(1)",
    "WEIGHTS_EMPTY": "integer {}(1)",
}
OLD_STATUSES = {
    "STATUS_IGNORE": "integer {}(MPI_STATUS_SIZE)",
    "STATUSES_IGNORE": "integer {}(MPI_STATUS_SIZE, 1)",
}
F08_STATUSES = {
    "STATUS_IGNORE": "type(MPI_Status) {}",
    "STATUSES_IGNORE": "type(MPI_Status) {}(1)",
}
# Gone from the standard, and still named by older programs.
REMOVED = {"MPI_LB", "MPI_UB"} | {
    f"MPI_COMBINER_{name}_INTEGER" for name in ("HVECTOR", "HINDEXED", "STRUCT")
}
FORTRAN_77_DIMENSIONS = 7


def template(name: str, **parts: object) -> str:
    return Template((HERE / "fortran" / name).read_text()).substitute(parts)


def c_conversions(handles: list[HandleKind]) -> str:
    """For the standard mpi.h."""
    names = [
        prefix + routines.short_name(kind.c_type)
        for kind in handles
        for prefix in ("MPI_", "PMPI_")
    ]
    lines = [f"#define {n}_c2f {n}_toint\n#define {n}_f2c {n}_fromint" for n in names]
    return template("conversions.h.in", handles="\n".join(lines))


def is_offered(constant: Constant) -> bool:
    return "standard" in constant.values or constant.name in REMOVED


def named_constant(type_name: str, name: str, value: object) -> Iterator[str]:
    yield from (f"{type_name} {name}", f"parameter ({name} = {value})")


def numbers(sections: list[Section]) -> Iterator[str]:
    yield from named_constant("integer", "MPI_INTEGER_KIND", 4)
    for name in ("ADDRESS", "OFFSET", "COUNT"):
        yield from named_constant("integer", f"MPI_{name}_KIND", 8)
    for constant in (constant for section in sections for constant in section.constants):
        name, value = constant.name, constant.core
        if not is_offered(constant) or name.startswith("MPI_T_"):
            continue
        if name.startswith("MPI_MAX_"):
            value -= 1  # No terminator.
        elif name.startswith("MPI_F_"):
            name, value = name.replace("_F_", "_"), value + (name != "MPI_F_STATUS_SIZE")
        wide = name == "MPI_DISPLACEMENT_CURRENT"
        yield from named_constant("integer(MPI_OFFSET_KIND)" if wide else "integer", name, value)


def sentinels(declarations: dict[str, str]) -> Iterator[str]:
    for name, declaration in declarations.items():
        yield declaration.format("MPI_" + name)
        yield f"common /mpi_fortran_{name.lower()}/ MPI_{name}"


def style_constants(handles: list[HandleKind], modern: bool) -> Iterator[str]:
    """What differs between mpi_f08 and the two older styles."""
    for kind in handles:
        for handle in kind.constants:
            if not is_offered(handle):
                continue
            value = f"{kind.c_type}({handle.core})" if modern else handle.core
            type_name = f"type({kind.c_type})" if modern else "integer"
            yield from named_constant(type_name, handle.name, value)
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        yield from named_constant("logical", name, ".true." if modern else ".false.")
    yield from sentinels(F08_STATUSES if modern else OLD_STATUSES)
    if not modern:
        yield from (f"external {name}" for name in symbols.CALLBACKS if not name.endswith("_C"))


def sizeof_interface(most_dimensions: int, optional: bool) -> Iterator[str]:
    yield "interface MPI_Sizeof"
    for type_name, (declared, _) in routines.SIZED_TYPES.items():
        for rank in range(most_dimensions + 1):
            yield f"subroutine {routines.sizeof_name(type_name, rank)}(x, size, ierror)"
            yield f"{declared} x" + (f"({'1,' * (rank - 1)}*)" if rank else "")
            yield "integer size, ierror"
            yield from ["optional ierror"] * optional
            yield "end subroutine"
    yield "end interface"


def include_file(sections: list[Section], handles: list[HandleKind]) -> str:
    """Lines start in column 7 and are never continued, which suits fixed and free form."""
    lines = [*numbers(sections), *sentinels(SENTINELS), *style_constants(handles, modern=False)]
    for result, names in (
        ("real(8)", ("WTIME", "WTICK")),
        ("integer(MPI_ADDRESS_KIND)", ("AINT_ADD", "AINT_DIFF")),
    ):
        for both in (f"MPI_{name}, PMPI_{name}" for name in names):
            lines += [f"{result} {both}", f"external {both}"]
    lines += sizeof_interface(FORTRAN_77_DIMENSIONS, optional=False)
    notice = "! MPI for Fortran, as Sluice provides it. Generated from the tables in api/."
    return "\n".join([notice, *(" " * 6 + line for line in lines)])


def types_module(sections: list[Section], handles: list[HandleKind]) -> str:
    types = [kind.c_type for kind in handles]
    operators = {"==": "equal", "/=": "unequal"}
    declarations = [*numbers(sections), *sentinels(SENTINELS)]
    declarations += [f"type, bind(C) :: {name}\n  integer :: MPI_VAL\nend type" for name in types]
    for operator, word in operators.items():
        functions = "\n".join(f"  module procedure {name}_{word}" for name in types)
        declarations.append(f"interface operator({operator})\n{functions}\nend interface")
        declarations += [f"private {name}_{word}" for name in types]
    comparisons = [
        f"elemental logical function {name}_{word}(left, right)\n"
        f"  type({name}), intent(in) :: left, right\n"
        f"  {name}_{word} = left%MPI_VAL {operator} right%MPI_VAL\nend function"
        for name in types
        for operator, word in operators.items()
    ]
    return template(
        "types.f90.in", declarations="\n".join(declarations), comparisons="\n".join(comparisons)
    )
