"""Edits to a module as Yosys writes it. They change no logic."""

import re

_TRIGGER = re.compile(r"\\\$auto\$verilog_backend\S+ ")
_NAME = r"(?:\\\S+ |\w+)"
_EMPTY = re.compile(
    rf"(?:^  \(\* .* \*\)\n)*^  (wire|reg|input|output) (?:signed )?\[-1:0\] ({_NAME});\n", re.MULTILINE
)
_NUMBERED = re.compile(r"\\\$\d+ ")
_CLOCKED = re.compile(rf"^    ({_NAME}) <= (.*);$", re.MULTILINE)
_FIELD = re.compile(
    rf"^  assign \\(\w+)[\w$]*\.(\w+)  = ({_NUMBERED.pattern})(?:\[[\d:]+\])?;$", re.MULTILINE
)


def tidied(module: str) -> str:
    return _name_next_values(_name_fields(_drop_empty_signals(_start_at_time_zero(module))))


def _start_at_time_zero(module: str) -> str:
    """Yosys wakes `always @*` at time zero with an initialiser, which SystemVerilog runs too early."""
    module = _TRIGGER.sub("time_zero", module)
    return module.replace("reg time_zero = 0;", "reg time_zero;\n  initial time_zero = 0;")


def _drop_empty_signals(module: str) -> str:
    """The index of a single thing has no bits. Nothing uses it, but Yosys declares it as [-1:0]: two bits."""
    ports = {name for kind, name in _EMPTY.findall(module) if kind in ("input", "output")}
    header, _, body = module.partition(");\n")
    title, _, listed = header.partition("(")
    kept = ", ".join(port for port in listed.split(", ") if port not in ports)
    return f"{title}({kept});\n{_EMPTY.sub('', body)}"


def _name_fields(module: str) -> str:
    """Where only the fields `x` and `y` of a structure `s` are clocked, their register is `s__x__y`."""
    registers = {register for register, _ in _CLOCKED.findall(module)}
    parts: dict[str, list[str]] = {}
    for structure, field, number in _FIELD.findall(module):
        if number in registers and parts.setdefault(number, [structure])[0] == structure:
            parts[number].append(field)
    return _renamed(module, {number: "__".join(names) for number, names in parts.items()})


def _name_next_values(module: str) -> str:
    """What the register `x` takes at the next edge is `x__next`."""
    pairs = _CLOCKED.findall(module)
    return _renamed(
        module, {value: f"{register}__next" for register, value in pairs if register.isidentifier()}
    )


def _renamed(module: str, names: dict[str, str]) -> str:
    """`module` with `names` for the signals that have only numbers, unless a name is taken."""
    taken = set(re.findall(r"\w+", module))
    free = {name: number for number, name in names.items() if name not in taken}
    names = {number: name for name, number in free.items()}
    return _NUMBERED.sub(lambda number: names.get(number[0], number[0]), module)
