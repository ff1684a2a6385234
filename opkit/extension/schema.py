"""The PyTorch schema of a definition or of a launcher. The CPU and the NPU have the same one."""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from opkit.cpu.inference.subject import Subject
from opkit.direct.launchers import Launcher
from opkit.model.definition import Attribute, Port
from opkit.model.errors import OpkitError, ReadError, UsageError
from opkit.model.names import snake_case
from opkit.scaffold.literals import shortest_float32

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_TEXT = re.compile(r"[ !#-&(-\[\]-~]*")
# PyTorch's parser has these beside Python's.
_RESERVED = {*keyword.kwlist, "NoneType", "Ellipsis"}
_ATTRIBUTE_TYPES = {
    **{name: name for name in ("int", "float", "bool", "str")},
    **{f"list{name.title()}": f"{name}[]" for name in ("int", "float", "bool")},
    "listListInt": "int[][]",
    "dtype": "ScalarType",  # only from a header
}
_NUMBER_TYPES = {"b": "bool", "i": "SymInt", "u": "SymInt", "f": "float", "g": "float"}


class SchemaArgument(NamedTuple):
    name: str
    """As the definition or the launcher has it."""
    type: str
    default: str = ""
    is_written: bool = False


@dataclass(frozen=True)
class Schema:
    name: str
    arguments: Sequence[SchemaArgument]
    results: Sequence[Port] = ()

    @property
    def text(self) -> str:
        """Without the name."""
        needed = max((place for place, item in enumerate(self.arguments) if not item.default), default=-1)
        arguments = (
            f"{item.type.replace('Tensor', f'Tensor(a{place}!)') if item.is_written else item.type} "
            f"{python_name(item.name)}{f'={item.default}' if place > needed else ''}"
            for place, item in enumerate(self.arguments)
        )
        results = (
            f"{'Tensor[]' if port.param_type == 'dynamic' else 'Tensor'} {python_name(port.name)}"
            for port in self.results
        )
        return f"({', '.join(arguments)}) -> ({', '.join(results)})"


def python_name(name: str) -> str:
    return f"{name}_" if name in _RESERVED else name


def checked_name(name: str, what: str) -> str:
    if not _NAME.fullmatch(name) or name in _RESERVED or name.startswith("__"):
        raise UsageError(
            f"{name!r} cannot be {what} in torch.ops", "Give a name that Python allows for a variable."
        )
    return name


def default_name(subject: Subject) -> str:
    own = subject.operator if _NAME.fullmatch(subject.operator) else snake_case(subject.signature.op_type)
    return subject.settings.name or python_name(own)


def operator_schema(name: str, subject: Subject) -> Schema:
    """The inputs, the outputs that are `given`, then the attributes."""
    signature = subject.signature
    inputs = {port.name for port in signature.inputs}
    given = [port for port in signature.outputs if port.name in subject.passed - inputs]
    ports = [*signature.inputs, *given]
    arguments = [_port(port, port.name in subject.passed) for port in ports]
    arguments += map(_attribute, signature.attributes)
    items: list[Port | Attribute] = [*ports, *signature.attributes]
    for item, argument in zip(items, arguments, strict=True):
        is_twice = [python_name(other.name) for other in arguments].count(python_name(item.name)) > 1
        if (
            is_twice
            or not _NAME.fullmatch(item.name)
            or (argument.is_written and "Tensor" not in argument.type)
        ):
            raise ReadError(
                item.location, f"PyTorch cannot have {item.name} as an argument", "Rename it.", "no-schema"
            )
    if not any("Tensor" in item.type for item in arguments):
        message = f"{signature.op_type} takes no tensor, so PyTorch cannot tell its device"
        raise ReadError(signature.location, message, "Make an output `given` in opkit.yaml.", "no-schema")
    return Schema(checked_name(name, "an operator's name"), arguments, subject.results)


def _port(port: Port, is_written: bool) -> SchemaArgument:
    if port.scalar:
        kind = "Scalar[]" if port.scalar == "list" else "Scalar"
    elif port.value_depend:
        first = port.dtypes[0]
        kind = (
            "bool[]" if first == "bool" else "float[]" if "float" in first or first == "double" else "int[]"
        )
    else:
        kind = "Tensor[]" if port.param_type == "dynamic" else "Tensor"
    if port.param_type == "optional":
        return SchemaArgument(port.name, f"{kind}?", "None", is_written)
    return SchemaArgument(port.name, kind, is_written=is_written)


def _attribute(attribute: Attribute) -> SchemaArgument:
    kind = _ATTRIBUTE_TYPES[attribute.type]
    if attribute.required and attribute.fallback is None:
        return SchemaArgument(attribute.name, kind)
    literal = _literal(attribute.fallback)
    # None stands for a default that a schema cannot hold, such as infinity.
    return (
        SchemaArgument(attribute.name, kind, literal)
        if literal
        else SchemaArgument(attribute.name, f"{kind}?", "None")
    )


def _literal(value: Any) -> str:
    if isinstance(value, tuple):
        items = ["" if isinstance(item, tuple) else _literal(item) for item in value]
        return f"[{', '.join(items)}]" if all(items) else ""
    if isinstance(value, str):
        return f'"{value}"' if _PLAIN_TEXT.fullmatch(value) else ""
    if isinstance(value, float):
        return repr(shortest_float32(value)) if math.isfinite(value) else ""
    return "" if value is None else repr(value)


def launcher_schemas(stem: str, launchers: Sequence[Launcher]) -> Iterator[Schema]:
    """A file's only launcher takes the file's name. Every pointer that is not const counts as written."""
    if not launchers:
        raise OpkitError(
            f"{stem} has no launcher", 'A launcher is an extern "C" function, or one with a <<<...>>>.'
        )
    for launcher in launchers:
        if launcher.result.kind != "v":
            message = f"{launcher.name} returns a value, which is lost when a launch is queued"
            raise OpkitError(message, "Wrap it in a launcher that returns void.")
        arguments = []
        for item in launcher.parameters:
            if item.is_stream:
                continue
            if item.passing == "=" and item.kind not in _NUMBER_TYPES:
                message = f"{launcher.name} takes the structure {item.name}, and PyTorch has no such type"
                raise OpkitError(message, "Pass its members one by one.")
            kind = _NUMBER_TYPES[item.kind] if item.passing == "=" else "Tensor"
            arguments.append(
                SchemaArgument(item.name.replace(" ", "_"), kind, is_written=item.passing == "*")
            )
        if not any(item.is_written for item in arguments):
            raise OpkitError(
                f"{launcher.name} has no pointer through which it can write, so PyTorch would drop its calls"
            )
        yield Schema(
            checked_name(stem if len(launchers) == 1 else launcher.name, "an operator's name"), arguments
        )
