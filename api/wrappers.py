"""Writes the C function of a call: translate, check, call the backing function, translate back."""

from collections.abc import Iterator

from headers import declare, prototype
from tables import Call, Parameter, split

WIDE = {"MPI_Aint", "MPI_Count", "MPI_Offset", "int64_t"}
# The handles that lead to an error handler.
SCOPES = {"MPI_Comm": "comm", "MPI_Win": "win", "MPI_Message": "message", "MPI_Request": ""}
OWNERS = {
    **dict.fromkeys(("MPI_Comm", "MPI_Win", "MPI_Session"), "as_object({})"),
    "MPI_File": "as_file_or_default({})",
    "MPI_Request": "owner_of_request({})",
}
# What each condition of abi/significance.h is asked about.
CONDITIONS = {
    **dict.fromkeys(("root", "member", "involved"), "{comm}, root_"),
    **dict.fromkeys(("not_first", "sending", "receiving", "weighted"), "{comm}"),
    "leader": "{comm}, local_leader",
    "combining": "op_",
}


def checking_form(call: Call) -> str:
    """Declares it. In a stack, its symbol reads as a compiler's clone of the call."""
    own = "P" + call.name
    return f'extern __typeof__({own}) checked_{call.name} __asm__("{own}.checked") COLD INTERNAL;'


class Wrapper:
    """The core's form of parameter `x` is the local variable `x_`, where the two differ."""

    def __init__(self, call: Call, has_checking_form: bool = False) -> None:
        self.call = call
        self.has_checking_form = has_checking_form
        self.parameters = call.declared()
        self.by_name = {p.name: p for p in call.parameters}
        comms = [p for p in self.parameters if p.kind.check == "live_comm" and p.direction != "out"]
        self.comm = comms[0].name + "_" if comms else "NULL"
        self.locals: list[str] = []
        self.steps: list[str] = []
        self.results: list[str] = []  # On success.
        self.endings: list[str] = []  # Once the backing function has run.

    def converts(self, p: Parameter) -> bool:
        c_type = self.call.c_type(p)
        if "tool" in self.call.flags and p.direction == "out" and self.shape(p) == "reference":
            return True  # So that the core need not ask whether it is wanted.
        if p.kind.translation or c_type == p.kind.core_type:
            return bool(p.kind.translation)
        return not {c_type, p.kind.core_type} <= WIDE

    def core(self, p: Parameter) -> str:
        return p.name + "_" if self.converts(p) else p.name

    def inward(self, p: Parameter, value: str) -> str:
        if p.kind.translation == "callback":
            return f"(callback *){value}"
        return f"{p.kind.translation}_in({value})" if p.kind.translation else value

    def outward(self, p: Parameter, value: str) -> str:
        if not p.kind.translation and self.call.c_type(p) in {*WIDE, p.kind.core_type}:
            return value
        return f"{p.kind.translation or 'narrow'}_out({value})"

    def own_condition(self, p: Parameter) -> list[str]:
        if p.condition in ("", "always", "large"):
            return []
        return [f"is_{p.condition}({CONDITIONS[p.condition].format(comm=self.comm)})"]

    def condition(self, p: Parameter) -> list[str]:
        """When the parameter is significant. One that describes buffers is so when any is."""
        buffers = [b for b in self.parameters if b.kind.check == "buffer" and p.name in b.related]
        if p.condition or not buffers:
            return self.own_condition(p)
        choices = []
        for buffer in buffers:
            terms = self.own_condition(buffer)
            if buffer.kind.translation == "in_place":
                terms.append(f"{buffer.name} != MPI_IN_PLACE")
            if not terms:
                return []
            choices.append("(" + " && ".join(terms) + ")")
        return ["(" + " || ".join(choices) + ")"]

    def length(self, p: Parameter) -> str:
        return p.length if p.length in self.by_name else f"count_{p.length}({self.comm})"

    def element(self, name: str) -> str:
        p = self.by_name[name]
        return self.core(p) + ("[i]" if p.length else "")

    def check(self, p: Parameter, value: str, core: str) -> str:
        name, *context = p.kind.check.split()
        arguments = [f'"{p.name}"', value]
        if name == "buffer":
            name = {0: "not_in_place", 2: "buffer", 3: "block"}[len(p.related)]
        elif p.kind.translation and p.direction != "out" and name not in ("weights", "callback"):
            arguments.append(core)
        elif name == "callback":
            arguments[1] = core
        arguments += [self.comm if word == "comm" else word for word in context]
        arguments += [self.element(r) for r in p.related]
        return f"check_{name}({', '.join(arguments)})"

    def step(self, conditions: list[str], expression: str) -> None:
        self.steps.append(f"if ({' && '.join(['!error', *conditions])}) error = {expression};")

    def loop(self, conditions: list[str], length: str, body: list[str]) -> None:
        self.steps.append(f"if ({' && '.join(['!error', *conditions])})")
        self.steps.append(f"    for (int64_t i = 0, end = {length}; !error && i < end; i++) {{")
        self.steps += ["        " + line for line in body] + ["    }"]

    def add_value(self, p: Parameter) -> None:
        """A number, handle or address that is passed as it is."""
        if p.condition == "never":
            return
        conditions, core = self.condition(p), self.core(p)
        if self.converts(p):
            value = self.inward(p, p.name)
            # A handle that does not matter may be garbage, and translating can follow it.
            if conditions and p.kind.fortran == "handle":
                core, value = f"{core} = {value}", "NULL"
            self.locals.append(f"{declare(p.kind.core_type, p.name)}_ = {value};")
        if not p.kind.check:
            return
        if p.kind.translation == "in_place":
            allowed = f"is_root({self.comm}, root_)" if "root" in self.by_name else "true"
            in_place = f'check_in_place("{p.name}", {self.comm}, {allowed})'
            self.step([*conditions, f"{p.name} == MPI_IN_PLACE"], in_place)
            conditions.append(f"{p.name} != MPI_IN_PLACE")
        check = self.check(p, p.name, core)
        arrays = [self.by_name[name] for name in p.related if self.by_name[name].length]
        if arrays:
            self.loop(conditions, self.length(arrays[0]), [f"error = {check};"])
        else:
            self.step(conditions, check)

    def add_array(self, p: Parameter) -> None:
        if p.length == "*":
            return
        conditions, length, core = self.condition(p), self.length(p), self.core(p)
        self.step(conditions, f'check_array("{p.name}", {p.name}, {length})')
        body = []
        if self.converts(p):
            self.locals.append(f"{declare(p.kind.core_type, '*' + core)} = NULL;")
            taken = f"!({core} = scratch_take(&scratch, {length}, sizeof({p.kind.core_type})))"
            self.step([*conditions, taken], "SL_ERR_NO_MEM")
            if p.direction == "out":
                self.results.append(f"for (int64_t i = 0; i < {length}; i++)")
                self.results.append(f"    {p.name}[i] = {self.outward(p, core + '[i]')};")
                return
            body.append(f"{core}[i] = {self.inward(p, p.name + '[i]')};")
        if p.kind.check and p.direction != "out":
            body.append(f"error = {self.check(p, p.name + '[i]', core + '[i]')};")
            body.append("if (error) report_index(i);")
        if body:
            self.loop(conditions, length, body)

    def add_output(self, p: Parameter) -> None:
        """A string or status that the core gives in its own form."""
        self.step([], self.check(p, p.name, ""))
        if p.kind.name == "status":
            self.locals.append(f"struct status {p.name}_ = STATUS_UNWRITTEN;")
            self.endings.append(f"status_out({p.name}, &{p.name}_);")
        else:
            self.locals.append(f'const char *{p.name}_ = "";')
            self.results.append(f"string_out({p.name}, {p.name}_, {p.kind.translation});")

    def add_reference(self, p: Parameter) -> None:
        """A number or handle that is passed by its address."""
        optional = "tool" in self.call.flags
        if not optional:
            self.step([], f'check_pointer("{p.name}", {p.name})')
        if p.kind.name == "text_length":
            self.results.append(f"*{p.name} = (int)strlen({p.related[0]});")
        if not self.converts(p):
            return
        given = f"{p.name} ? {self.inward(p, '*' + p.name)} : 0"
        initial = "0" if p.direction == "out" else given
        self.locals.append(f"{declare(p.kind.core_type, p.name)}_ = {initial};")
        if p.direction != "out" and p.kind.check:
            self.step([], self.check(p, "*" + p.name, p.name + "_"))
        if p.direction in ("freed", "spent"):
            lines = self.results if p.direction == "freed" else self.endings
            lines.append(f"*{p.name} = {self.outward(p, 'NULL')};")
        elif p.direction == "out" and p.kind.fortran == "handle" and not optional:
            self.endings.append(f"*{p.name} = {self.outward(p, f'error ? NULL : {p.name}_')};")
        elif p.direction == "out" or p.kind.fortran != "handle":
            guard = f"if ({p.name}) " if optional else ""
            self.results.append(f"{guard}*{p.name} = {self.outward(p, p.name + '_')};")

    def shape(self, p: Parameter) -> str:
        if p.length:
            return "array"
        if p.direction == "out" and p.kind.translation and p.kind.fortran in ("status", "string"):
            return "output"
        return "value" if p.direction == "in" or p.kind.c_type.endswith("*") else "reference"

    def check_order(self, p: Parameter) -> int:
        """A parameter is checked after those that say whether it matters and how long it is."""
        if p.name + "_" == self.comm or p.kind.name == "root":
            return int(p.kind.name == "root")
        return 2 + bool(p.length) + 2 * bool(p.related) + 2 * (p.kind.check == "buffer")

    def argument(self, text: str) -> str:
        if text.endswith(")"):
            function, _, inner = text[:-1].partition("(")
            return f"{function}({', '.join(map(self.argument, split(inner)))})"
        if text.startswith("&"):
            return "&" + self.argument(text[1:])
        name, _, view = text.partition(".")
        if name == "large":
            return str(self.call.large).lower()
        if name.isupper() or name.isdigit() or name.startswith("abi_"):
            return name
        if "->" in text:
            owner, _, field = text.partition("->")
            return f"{self.core(self.by_name[owner])}->{field}"
        p = self.by_name[name]
        if p not in self.parameters:
            return "0"
        value, shape = self.core(p), self.shape(p)
        is_handle = p.kind.fortran == "handle" or p.direction == "freed"
        gives_object = is_handle and p.direction != "out"
        if p.kind.name == "status":
            value = f"{name} == MPI_STATUS_IGNORE ? NULL : &{value}"
        elif self.converts(p) and shape in ("output", "reference") and not gives_object:
            # A tool that does not want an info must not be left one to free.
            unwanted = "tool" in self.call.flags and p.kind.name == "info"
            value = f"{name} ? &{value} : NULL" if unwanted else "&" + value
        if view and p.kind.check == "buffer":
            related = (self.core(self.by_name[other]) for other in p.related)
            return f"{view.upper()}({', '.join([value, *related])})"
        return f"as_{view}({value})" if view else value

    def owning_parameter(self) -> Parameter | None:
        if self.call.flags & {"file_errors", "own_handler"}:
            return None
        given = (
            p for p in self.parameters if p.direction not in ("out", "spent") and not p.condition
        )
        return next((p for p in given if p.kind.translation and p.kind.c_type in OWNERS), None)

    def owner(self) -> str:
        """The object whose error handler applies."""
        if "file_errors" in self.call.flags:
            return "as_file_or_default(NULL)"
        if "own_handler" in self.call.flags:
            made = self.parameters[-1].kind.translation.upper()
            return f"STAND_IN({made}, errhandler_)"
        p = self.owning_parameter()
        if p:
            return OWNERS[p.kind.c_type].format(p.name + "_")
        for p in self.parameters:
            if p.kind.c_type == "MPI_Group" and p.direction != "out":
                return f"owner_of_group({p.name}_)"
        return "NULL"

    def scope(self) -> str:
        """Whose lock the call takes. Its handles have not been checked yet."""
        p = next(p for p in self.parameters if p.kind.c_type in SCOPES and p.direction != "out")
        handle = p.name if p.direction == "in" or p.length else f"*{p.name}"
        if p.kind.c_type == "MPI_Request":
            pointer = f"&{p.name}" if handle == p.name and not p.length else p.name
            return f"scope_of_requests({p.length or 1}, {pointer})"
        found = f"{SCOPES[p.kind.c_type]}_in({handle})"
        return f"scope_of({found if handle == p.name else f'{p.name} ? {found} : NULL'})"

    def own_block(self, p: Parameter, other: Parameter) -> list[str]:
        """The address, count and type of this process's part of a buffer."""
        rank = f"{self.comm}->rank"
        related = [
            self.element(name).replace("[i]", f"[{rank}]") for name in p.related or other.related
        ]
        count, datatype = related[0], related[-1]
        offset = f"{rank} * {count}" if p.kind.name.endswith("_blocks") else "0"
        if len(related) == 3:
            offset = related[1]
        unit = "1" if "[" in datatype else f"{datatype}->extent"
        return [f"block_at({p.name}, {offset}, {unit})", count, datatype]

    def check_apart(self) -> None:
        first, second = (p for p in self.parameters if p.kind.check == "buffer")
        # With no root every process checks, or one that passed would wait for those that failed.
        rooted = (first, second) if "root" in self.by_name else ()
        conditions = [term for p in rooted for term in self.own_condition(p)]
        conditions += [f"{p.name} != MPI_IN_PLACE" for p in (first, second)]
        if self.comm != "NULL":
            conditions.append(f"!comm_is_inter({self.comm})")
        blocks = self.own_block(first, second) + self.own_block(second, first)
        self.step(conditions, f"check_apart({', '.join(blocks)})")

    def entry(self) -> Iterator[str]:
        """Hooks and the checking form are reached only when the quick way to the lock fails."""
        call = self.call
        if "tool" in call.flags:
            yield "engine_enter();"
            return
        scope = self.scope() if call.flags & {"endpoint", "collective"} else "ALL_ENDPOINTS"
        any_thread = str("anytime" in call.flags).lower()
        hooks = f'call_interposed("{call.name}", {any_thread})'
        yield "if (!lock_enter_alone()) {"
        if self.has_checking_form:
            given = ", ".join(p.name for p in self.parameters)
            yield "    " + checking_form(call)
            yield f"    if ({hooks} && check_mode) return checked_{call.name}({given});"
        else:
            yield f"    {hooks};"
        yield from (f"    lock_enter_threaded({scope});", "}")

    def backing_call(self) -> str:
        arguments = ", ".join(map(self.argument, self.call.arguments))
        return self.call.function + ("" if self.call.function.isupper() else f"({arguments})")

    def backing(self) -> Iterator[str]:
        yield f"error = {self.backing_call()};"

    def body(self) -> Iterator[str]:
        call, flags = self.call, self.call.flags
        if call.result:
            listed = "" if call.function.isupper() else f"({', '.join(call.arguments)})"
            yield f"return {call.function}{listed};"
            return
        unlocked = flags & {"unlocked", "query"}
        if not unlocked:
            yield from self.entry()
        for p in sorted(self.parameters, key=self.check_order):
            getattr(self, "add_" + self.shape(p))(p)
            if p.kind.core_check and p.direction != "out":
                self.step([], self.argument(p.kind.core_check.replace("*", p.name)))
        if "apart" in flags:
            self.check_apart()
        yield from self.locals
        if "tool" not in flags:
            yield f"struct object *owner = {self.owner()};"
        yield from self.guarded_call()
        if "tool" in flags:
            if "unlocked" not in flags:
                yield "engine_leave();"
            yield "return tool_error_out(error);"
        else:
            outputs = [(p.name, p.direction) for p in self.parameters]
            starts = call.name.startswith(("MPI_I", "MPI_R")) and "_init" not in call.name
            if starts and ("request", "out") in outputs:
                failing = f'call_fail_to_start(error, "{call.name}", owner, request)'
                yield f"if (UNLIKELY(error)) return {failing};"
            ending = "call_end_unlocked" if unlocked else "call_end"
            yield f'return {ending}(error, "{call.name}", owner);'

    def guarded_call(self) -> Iterator[str]:
        scratch = any(p.length and self.converts(p) for p in self.parameters)
        if scratch:
            yield from ("struct scratch scratch;", "scratch_init(&scratch);")
        if "tool" in self.call.flags and "anytime" not in self.call.flags:
            yield "int error = tool_check_open();"
        else:
            anytime = self.call.flags & {"anytime", "unlocked"}
            yield f"int error = {'SL_SUCCESS' if anytime else 'check_running()'};"
        yield from self.steps
        yield "if (LIKELY(!error)) {"
        yield from ("    " + line for line in [*self.backing(), *self.endings])
        yield "}"
        if self.results:
            yield from ("if (LIKELY(!error)) {", *("    " + line for line in self.results), "}")
        if scratch:
            yield "scratch_release(&scratch);"


def definition(call: Call, abi: str, has_checking_form: bool) -> str:
    """The function has its profiling name. Its other names are weak, so a tool can replace them."""
    own = "P" + call.name
    body = Wrapper(call, has_checking_form).body()
    lines = [prototype(call, own) + " {", *("    " + line for line in body), "}"]
    aliases = [prefix + name for name in call.names(abi) for prefix in ("", "P")]
    lines += [
        f'extern __typeof__({own}) {name} __attribute__((weak, alias("{own}")));'
        for name in aliases
        if name != own
    ]
    return "\n".join(lines)


def source(headers: list[str], calls: list[Call], abi: str, checked: list[Call]) -> str:
    includes = "\n".join(f'#include "{header}"' for header in ["abi/wrapper.h", *headers])
    names = {call.name for call in checked}
    return "\n\n".join([includes, *(definition(call, abi, call.name in names) for call in calls)])
