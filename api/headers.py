"""Writes the core's constants and each interface's mpi.h and mpi-ext.h."""

from collections.abc import Iterator
from string import Template

from fortran.constants import c_conversions
from tables import HERE, Call, HandleKind, Parameter, Section

# Libraries' headers test these to learn whether mpi.h came first.
GUARDS = {"standard": "MPI_H_ABI", "openmpi": "OMPI_MPI_H", "mpich": "MPI_INCLUDED"}
LINKAGE = {
    "opening": '#ifdef __cplusplus\nextern "C" {\n#endif\n'
    "#ifdef __GNUC__\n#pragma GCC visibility push(default)\n#endif",
    "closing": "#ifdef __GNUC__\n#pragma GCC visibility pop\n#endif\n#ifdef __cplusplus\n}\n#endif",
}


def core_constants(sections: list[Section]) -> str:
    lines = [f"    {c.core_name} = {c.core}," for section in sections for c in section.constants]
    return "\n".join(["#pragma once", "", "enum {", *lines, "};"])


def declare(c_type: str, name: str) -> str:
    return c_type + name if c_type.endswith("*") else f"{c_type} {name}"


def declaration(call: Call, parameter: Parameter) -> str:
    c_type = call.c_type(parameter)
    if c_type == "...":
        return c_type
    if c_type == "rank_range *":
        return f"int {parameter.name}[][3]"
    if parameter.length:
        return f"{'const ' if parameter.direction == 'in' else ''}{c_type} {parameter.name}[]"
    if parameter.direction != "in" and not c_type.endswith("*"):
        c_type += " *"
    return declare(c_type, parameter.name)


def prototype(call: Call, name: str) -> str:
    parameters = ", ".join(declaration(call, p) for p in call.declared()) or "void"
    return f"{call.result.c_type if call.result else 'int'} {name}({parameters})"


def constant_lines(section: Section, abi: str) -> Iterator[str]:
    values = {c.name: c.values[abi] for c in section.constants if abi in c.values}
    if section.name.startswith("MPI_"):
        members = ",\n".join(f"    {name} = {value}" for name, value in values.items())
        yield f"typedef enum {section.name} {{\n{members or '    ' + section.name + '_NONE'}"
        yield f"}} {section.name};"
    else:
        for name, value in values.items():
            yield f"#define {name} {value}" if value >= 0 else f"#define {name} ({value})"


def handle_type(kind: HandleKind, abi: str) -> str:
    """A struct's tag is the peer's, since C++ puts it into the names of a library's functions."""
    if abi == "mpich":
        return "struct ADIOI_FileD *" if kind.name == "file" else "int"
    if abi == "openmpi":
        tag = {"comm": "communicator", "session": "instance"}.get(kind.name, kind.name)
        return f"struct ompi_{tag}_t *"
    return f"struct {kind.c_type.replace('MPI_', 'MPI_ABI_')} *"


def handle_lines(kind: HandleKind, abi: str, public: bool) -> Iterator[str]:
    yield f"typedef {declare(handle_type(kind, abi), kind.c_type)};"
    for handle in kind.constants:
        if abi == "openmpi" and handle.symbol:
            words = f"const uint32_t {handle.symbol}[{kind.symbol_bytes // 4}]"
            opaque = handle_type(kind, abi).replace("*", handle.symbol)
            yield f"extern {opaque if public else words};"
            yield f"#define {handle.name} (({kind.c_type})&{handle.symbol})"
        elif abi in handle.values:
            yield f"#define {handle.name} (({kind.c_type}){handle.values[abi]:#x})"


def headers(
    abi: str, sections: list[Section], handles: list[HandleKind], calls: list[Call], public: bool
) -> Iterator[tuple[str, str]]:
    """Programs get the peer's C types, and the library the core's, which have the same bits."""
    for file, extra in (("mpi.h", False), ("mpi-ext.h", True)):
        own = [section for section in sections if (section.name == "extension") == extra]
        text = Template((HERE / f"header/{file}.in").read_text()).substitute(
            LINKAGE,
            guard=GUARDS[abi],
            wide="long long" if public and abi != "standard" else "int64_t",
            constants="\n\n".join("\n".join(constant_lines(section, abi)) for section in own),
            handles="\n\n".join("\n".join(handle_lines(kind, abi, public)) for kind in handles),
            particulars=(HERE / f"header/{abi}.h").read_text()
            + (c_conversions(handles) if abi == "standard" else ""),
            prototypes="\n".join(
                prototype(call, prefix + name) + ";"
                for prefix in ("", "P")
                for call in calls
                for name in call.names(abi)
                if (name.startswith("MPIX_") and abi != "mpich") == extra
            ),
        )
        yield file, text
