"""Writes the C function behind a Fortran procedure: convert, call C, convert back."""

from collections.abc import Iterator

from tables import Call, Parameter

from fortran import routines
from fortran.routines import form

OWNERS = {"MPI_Comm": "COMM", "MPI_Win": "WINDOW", "MPI_File": "FILE", "MPI_Session": "SESSION"}
# These are passed on, unless they are the sentinel that stands for one of C's constants.
SENTINELS = {"choice", "status", "statuses", "weights", "errcodes"}


class Glue:
    """C's form of parameter `x` is the local variable `x_`, where it needs one."""

    def __init__(self, call: Call, abi: str, modern: bool) -> None:
        self.call, self.modern = call, modern
        self.name = routines.f08_name(call, abi) if modern else call.name
        self.descriptors = self.name.endswith("_f08ts")
        self.bound = modern and routines.is_bound_to_c(call, abi)
        self.parameters = routines.parameters(call)
        self.by_name = {p.name: p for p in self.parameters}
        self.values: dict[str, str] = {}
        self.before: list[str] = []
        self.after: list[str] = []
        for p in self.parameters:
            if self.bound and form(p) == "choice":
                self.before.append(f"struct descriptor {p.name}[1];")
                self.before.append(f"descriptor_in({p.name}, {p.name}_given);")
        for p in sorted(self.parameters, key=lambda p: form(p) == "choice"):
            self.values[p.name] = self.convert(p)

    def convert(self, p: Parameter) -> str:
        if form(p) == "choice" and self.descriptors:
            return self.section(p)
        if form(p) in SENTINELS:
            return f"{form(p)}_in({p.name})"
        if hasattr(self, "convert_" + form(p)):
            return str(getattr(self, "convert_" + form(p))(p))
        if self.is_short_address(p) and (p.length or p.direction == "out"):
            return self.short_address(p)
        by_value = p.direction == "in" and not p.length and not p.kind.c_type.endswith("*")
        return "*" + p.name if by_value else p.name

    def is_short_address(self, p: Parameter) -> bool:
        return self.call.name in routines.REPLACED and p.kind.c_type == "MPI_Aint"

    def short_address(self, p: Parameter) -> str:
        """An output loses its high half, but the distance between nearby variables stays right."""
        name = p.name
        if not p.length:
            self.after.append(f"*{name} = (int){name}_;")
            return "&" + self.local("MPI_Aint", p, "0")
        self.local("MPI_Aint *", p, f"sluice_take(&call, *{p.length}, sizeof(MPI_Aint))")
        self.before.append(f"for (int i = 0; {name}_ && i < *{p.length}; i++)")
        self.before.append(f"    {name}_[i] = {name}[i];")
        return name + "_"

    def local(self, c_type: str, p: Parameter, value: str) -> str:
        self.before.append(f"{c_type} {p.name}_ = {value};")
        return p.name + "_"

    def if_root(self, value: str, otherwise: str) -> str:
        return f"sluice_is_root(*comm, *root) ? {value} : {otherwise}"

    def length(self, p: Parameter) -> str:
        if p.condition == "root":
            return self.if_root("*" + p.length, "0")
        if p.length in self.by_name:
            return "*" + p.length
        length = f"sluice_count(*comm, COUNT_{p.length.upper()})"
        for buffer in self.parameters:
            if p.name in buffer.related and buffer.kind.translation == "in_place":
                address = buffer.name + ("->base" if self.descriptors else "")
                return f"choice_in({address}) == MPI_IN_PLACE ? 0 : {length}"
        return length

    def convert_handle(self, p: Parameter) -> str:
        c_type, name = p.kind.c_type, p.name
        short = routines.short_name(c_type)
        if p.length:
            self.before.append(f"int64_t {name}_count = {self.length(p)};")
            self.local(c_type + " *", p, f"sluice_take(&call, {name}_count, sizeof({c_type}))")
            loop = f"for (int64_t i = 0; {name}_ && i < {name}_count; i++)"
            given = "0" if p.direction == "out" else f"TO_C({short}, {name}[i])"
            self.before.append(f"{loop} {name}_[i] = {given};")
            if p.direction != "in":
                self.after.append(
                    f"{loop} if ({name}_[i]) {name}[i] = TO_FORTRAN({short}, {name}_[i]);"
                )
            return name + "_"
        if p.direction == "in":
            return f"TO_C({short}, *{name})"
        self.local(c_type, p, "0" if p.direction == "out" else f"TO_C({short}, *{name})")
        condition = "!error" if p.direction == "out" else f"!error || {name}_"
        self.after.append(f"if ({condition}) *{name} = TO_FORTRAN({short}, {name}_);")
        return f"&{name}_"

    def convert_index(self, p: Parameter) -> str:
        if p.length:
            self.after.append(f"indexes_out({p.name}, outcount, error);")
            return p.name
        self.after.append(f"*{p.name} = index_out({p.name}_);")
        return "&" + self.local("int", p, "MPI_UNDEFINED")

    def convert_detached(self, p: Parameter) -> str:
        """Only mpi_f08 is given the address."""
        if self.modern:
            self.after.append(f"if (!error) *(void **){p.name} = detached_out({p.name}_);")
        return "&" + self.local("void *", p, "NULL")

    def convert_procedure(self, p: Parameter) -> str:
        made = self.parameters[-1].name
        self.after.append(f"if (!error) sluice_adopt_{made}({made}_);")
        return p.name

    def convert_strings(self, p: Parameter) -> str:
        name = p.name
        if p.kind.name == "word_lists":
            value = f"sluice_word_lists(&call, argvs_in({name}), {name}_length, *count)"
        elif "count" in self.by_name:
            value = f"sluice_words(&call, {name}, {name}_length, *count)"
        else:
            value = f"sluice_word_list(&call, argv_in({name}), {name}_length)"
        return self.local(p.kind.c_type, p, self.if_root(value, "NULL"))

    def convert_string(self, p: Parameter) -> str:
        name = p.name
        if p.direction == "in":
            both_ends = p.kind.name != "text" or name == "command"
            trim = "sluice_word" if both_ends else "sluice_text"
            return self.local("const char *", p, f"{trim}(&call, {name}, {name}_length)")
        written = "!error" + (" && *flag" if "flag" in self.by_name else "")
        copy = f"sluice_pad({name}, {name}_length, {name}_)"
        if p.kind.translation:
            self.before.append(f"char {name}_[{p.kind.translation}];")
            result = "*resultlen = " if "resultlen" in self.by_name else ""
            self.after.append(f"if ({written}) {result}{copy};")
            return name + "_"
        # The parameter before gives the room. One that C may change counts the terminator there.
        room = self.parameters[self.parameters.index(p) - 1]
        changes = room.direction == "inout"
        self.local("int", room, f"text_room(*{room.name}, {name}_length, {int(changes)})")
        self.values[room.name] = ("&" if changes else "") + room.name + "_"
        self.after.append(f"if ({written}{f' && *{room.name}' if changes else ''}) {copy};")
        if changes:
            self.after.append(f"if ({written}) *{room.name} = {room.name}_ - 1;")
        return self.local("char *", p, f"sluice_take(&call, {room.name}_ + 1, 1)")

    def section(self, p: Parameter) -> str:
        """A strided buffer gets a datatype if it has a count and type to itself, or else a copy."""
        start = f'&call, "{p.name}", {p.name}'
        shared = any(b.related == p.related for b in self.parameters if b is not p)
        if "partitions" in self.by_name or (p.kind.name, p.direction) == ("memory", "in"):
            value = f"sluice_section_whole({start})"
        elif p.kind.name in ("memory", "location"):
            value = p.name + "->base"
        elif len(p.related) != 2 or shared or "collective" in self.call.flags:
            value = f"sluice_section_copy(&call, {p.name}, {str(p.direction != 'in').lower()})"
        else:
            for c_type, name in zip(("MPI_Count", "MPI_Datatype"), p.related, strict=True):
                self.values[name] = self.local(c_type, self.by_name[name], self.values[name])
            value = f"sluice_section_type({start}, &{p.related[0]}_, &{p.related[1]}_)"
        return self.local("void *", p, f"choice_in({value})")

    def declaration(self, p: Parameter) -> str:
        if form(p) == "choice" and self.descriptors:
            return f"const struct {'c_' * self.bound}descriptor *{p.name}{'_given' * self.bound}"
        if form(p) == "handle" or self.is_short_address(p):
            return f"int *{p.name}"
        c_type = self.call.c_type(p)
        return f"{'void' if c_type.endswith('*') else c_type} *{p.name}"

    def owner(self) -> str:
        """The object whose error handler applies."""
        for p in self.parameters:
            if p.kind.c_type in OWNERS and p.direction != "out":
                return f"OBJECT_{OWNERS[p.kind.c_type]}, *{p.name}"
        return "OBJECT_KINDS, 0"

    def body(self, prefix: str) -> Iterator[str]:
        declared = [p for p in self.call.declared() if p.kind.name != "varargs"]
        arguments = ", ".join(self.values.get(p.name, "0") for p in declared)
        outcome = f"{prefix}{routines.REPLACED.get(self.call.name, self.call.name)}({arguments})"
        if not routines.has_ierror(self.call):
            yield ("return " if self.call.result else "") + outcome + ";"
            return
        keeps_state = any("&call" in line for line in self.before)
        if keeps_state:
            yield from ("struct fortran_call call;", "call_begin(&call);")
            refusal = f'sluice_refuse(&call, "{self.call.name}", {self.owner()})'
            outcome = f"call.error ? {refusal} : {outcome}"
        yield from (*self.before, f"int error = {outcome};", *self.after)
        if keeps_state:
            started = "request" in self.by_name and self.by_name["request"].direction == "out"
            yield f"call_finish(&call, {'error ? NULL : &request_' if started else 'NULL'});"
        yield "report(ierror, error);"

    def definition(self, prefix: str) -> str:
        declared = [self.declaration(p) for p in self.parameters]
        declared += ["int *ierror"] * routines.has_ierror(self.call)
        declared += [
            f"size_t {p.name}_length" for p in self.parameters if form(p) in ("string", "strings")
        ]
        result = self.call.result.c_type if self.call.result else "void"
        name = prefix + self.name if self.bound else routines.symbol(prefix + self.name)
        head = f"{result} {name}({', '.join(declared) or 'void'}) {{"
        return "\n".join([head, *("    " + line for line in self.body(prefix)), "}"])


def source(calls: list[Call], abi: str, prefix: str) -> str:
    """Fortran's MPI_ names call C's, which a profiling tool may replace; PMPI_ names call PMPI_."""
    parts = ['#include "abi/fortran/glue.h"']
    for call in calls:
        if routines.is_hand_written(call):
            continue
        own_body = routines.needs_f08_body(call, abi)
        if not (call.large and own_body):
            parts.append(Glue(call, abi, modern=False).definition(prefix))
        if own_body:
            parts.append(Glue(call, abi, modern=True).definition(prefix))
    return "\n\n".join(parts)
