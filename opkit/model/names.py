"""Names: how CANN turns one kind into another, and lists of them as users write those."""

from __future__ import annotations

import re
from collections.abc import Iterable

COMPILE_COMMANDS = "compile_commands.json"
_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def snake_case(op_type: str) -> str:
    """The rule of `op_build`, by which `Conv2DV2` is `conv2_dv2`."""
    return _WORD_START.sub("_", op_type).lower()


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def camel_case(name: str) -> str:
    """As `op_build` names an aclnn parameter."""
    return name[:1].lower() + re.sub(r"_+(.?)", lambda match: match[1].upper(), name[1:])


def split_commas(values: str | Iterable[str] | None) -> tuple[str, ...]:
    """The items of an option that may be repeated and may hold commas, each once."""
    given = [values] if isinstance(values, str) else values or ()
    items = (item.strip() for value in given for item in value.replace(";", ",").split(","))
    return tuple(dict.fromkeys(filter(None, items)))
