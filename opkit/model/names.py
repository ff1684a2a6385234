"""How CANN turns one kind of name into another."""

import re

_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def snake_case(op_type: str) -> str:
    """The rule of `op_build`, by which `Conv2DV2` is `conv2_dv2`."""
    return _WORD_START.sub("_", op_type).lower()


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def camel_case(name: str) -> str:
    """As `op_build` names an aclnn parameter."""
    return name[:1].lower() + re.sub(r"_+(.?)", lambda match: match[1].upper(), name[1:])
