"""Writes the core's constants and each interface's mpi.h."""

from collections.abc import Iterator
from string import Template

from fortran.constants import c_conversions
from tables import HERE, Call, HandleKind, Parameter, Section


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


def handle_lines(kind: HandleKind, abi: str) -> Iterator[str]:
    if abi == "mpich" and kind.name != "file":
        yield f"typedef int {kind.c_type};"
    else:
        yield f"typedef struct {kind.c_type.replace('MPI_', 'MPI_ABI_')} *{kind.c_type};"
    for handle in kind.constants:
        if abi == "openmpi" and handle.symbol:
            yield f"extern const uint32_t {handle.symbol}[{kind.symbol_bytes // 4}];"
            yield f"#define {handle.name} (({kind.c_type}){handle.symbol})"
        elif abi in handle.values:
            yield f"#define {handle.name} (({kind.c_type}){handle.values[abi]:#x})"


def mpi_header(
    abi: str, sections: list[Section], handles: list[HandleKind], calls: list[Call]
) -> str:
    return Template((HERE / "header/mpi.h.in").read_text()).substitute(
        constants="\n\n".join("\n".join(constant_lines(section, abi)) for section in sections),
        handles="\n\n".join("\n".join(handle_lines(kind, abi)) for kind in handles),
        particulars=(HERE / f"header/{abi}.h").read_text()
        + (c_conversions(handles) if abi == "standard" else ""),
        prototypes="\n".join(
            prototype(call, prefix + name) + ";"
            for prefix in ("", "P")
            for call in calls
            for name in call.names(abi)
        ),
    )
