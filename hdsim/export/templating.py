"""The templates, and the filters that turn numbers and users' text into source code."""

import re
import textwrap
from typing import Any

import jinja2
import numpy as np

_UNSAFE = re.compile(rb"[^A-Za-z0-9 _.,:+()\[\]-]")


def c_string(value: Any) -> str:
    """A string literal of UTF-8. Three-digit octal escapes cannot run on, nor form a trigraph or comment."""
    encoded = str(value).encode(errors="backslashreplace")
    return '"' + _UNSAFE.sub(lambda byte: b"\\%03o" % ord(byte[0]), encoded).decode() + '"'


def c_float(value: float) -> str:
    """A literal that reads back as the same float32."""
    return f"{value:.8e}f"


def c_word(value: int) -> str:
    return f"0x{value:08X}u"


def c_type(values: np.ndarray) -> str:
    """The narrowest standard integer type that holds `values`."""
    return f"{np.min_scalar_type(min(int(values.min()), ~int(values.max()))).name}_t"


def c_list(values: Any) -> str:
    """The inside of an initialiser, for items without spaces."""
    return textwrap.fill(", ".join(map(str, values)), 110, initial_indent="    ", subsequent_indent="    ")


def c_rows(table: np.ndarray) -> str:
    """The inside of a table's initialiser, one row a line."""
    return ",\n".join("    {" + ", ".join(map(str, row)) + "}" for row in table.tolist())


def hex_lines(rows: np.ndarray) -> str:
    """Rows of numbers as their bits in hexadecimal, one row a line, as `$readmemh` and `scanf` read them."""
    return "".join(
        row.tobytes().hex(" ", rows.itemsize) + "\n" for row in rows.astype(rows.dtype.newbyteorder(">"))
    )


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {f.__name__: f for f in (c_string, c_float, c_word, c_type, c_list, c_rows)}
_TEMPLATES.globals["signed_bits"] = lambda largest: largest.bit_length() + 1


def render(name: str, **values: Any) -> str:
    """Fill in the template of the file `name`."""
    return _TEMPLATES.get_template(f"{name}.j2").render(values)


def render_text(template: str, **values: Any) -> str:
    """Fill in a template that is given as text."""
    return _TEMPLATES.from_string(template).render(values)
