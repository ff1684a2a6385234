"""`<op>_binary.json`: the kernels that an operator is compiled into for one compute unit."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from opkit.model.dtypes import DTYPE_ALIASES
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.kernels import Kernel
from opkit.read.binary_schema import FILE_FIELDS, binary_schema, has_usual_form
from opkit.read.json_document import JsonDocument, Keys
from opkit.read.text import read_bytes

if TYPE_CHECKING:
    from jsonschema import ValidationError

_MAX_PROBLEMS = 5000
_TYPE_NAMES = {"array": "a list", "object": "an object", "string": "a string", "integer": "an integer"}


class SchemaProblem(NamedTuple):
    keys: Keys
    message: str
    hint: str = ""
    fatal: bool = True
    """False where the kernel compiler passes over the wrong value."""
    meant: str = ""
    """The right spelling, when the value can mean only one thing."""


class BinaryDocument(JsonDocument):
    @cached_property
    def problems(self) -> list[SchemaProblem]:
        """Where it departs from the published schema."""
        if has_usual_form(self.data):
            return []
        return list(islice(_find_problems(self.data), _MAX_PROBLEMS))

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        """Raises ReadError when the kernel compiler would refuse the file's shape."""
        for problem in self.problems:
            if problem.fatal:
                raise ReadError(self.locate(*problem.keys), problem.message, problem.hint, "schema")
        fields = {name: self.data[name] for name in FILE_FIELDS if name in self.data}
        return tuple(Kernel(entry, fields) for entry in self.data["op_list"])


def read_kernels(path: Path) -> tuple[Kernel, ...]:
    return BinaryDocument(path, read_bytes(path)).kernels


def _find_problems(data: Any) -> Iterator[SchemaProblem]:
    """Worded through `jsonschema`, which is slow and so sees only the entries of unusual form."""
    from jsonschema import Draft7Validator

    errors = Draft7Validator(binary_schema()).iter_errors
    entries = data.get("op_list") if isinstance(data, dict) else None
    if not isinstance(entries, list):
        yield from (_word(error, tuple(error.absolute_path)) for error in errors(data))
        return
    yield from (_word(error, tuple(error.absolute_path)) for error in errors({**data, "op_list": []}))
    for index, entry in enumerate(entries):
        alone = {"op_type": "Any", "op_list": [entry]}
        for error in () if has_usual_form(alone) else errors(alone):
            yield _word(error, ("op_list", index, *list(error.absolute_path)[2:]))


def _word(error: ValidationError, keys: Keys) -> SchemaProblem:
    field = next((key for key in reversed(keys) if isinstance(key, str)), "")
    subject = f"an item of `{field}`" if keys and isinstance(keys[-1], int) else f"`{field}`"
    subject = subject if keys else "the file"
    expected: Any = error.validator_value
    value: Any = error.instance
    if error.validator == "required":
        name = next(name for name in expected if error.message.startswith(repr(name)))
        near = did_you_mean(name, set(value) - set(expected)).removeprefix("Did you mean ").rstrip("?")
        hint = f"Is `{near}` a misspelling of it?" if near else f"Add `{name}`."
        return SchemaProblem(keys, f"{subject} has no `{name}`, so no kernel can be compiled from it", hint)
    if error.validator == "enum":
        return _word_choice(keys, field, value, expected)
    if error.validator == "type":
        kinds = [expected] if isinstance(expected, str) else expected
        wanted = " or ".join(_TYPE_NAMES.get(kind, kind) for kind in kinds)
        return SchemaProblem(keys, f"{subject} must be {wanted}, not {show_value(value)}")
    if error.validator in ("minItems", "minLength"):
        return SchemaProblem(keys, f"{subject} must not be empty")
    return SchemaProblem(keys, f"{subject} must have only one of `value`, `value_list` and `value_range`")


def _word_choice(keys: Keys, field: str, value: Any, choices: list[str]) -> SchemaProblem:
    text = value.strip().lower().removeprefix("ge::").removeprefix("dt_") if isinstance(value, str) else ""
    text = DTYPE_ALIASES.get(text, text).removeprefix("format_")
    meant = next((choice for choice in choices if choice.lower() == text), "")
    hint = (
        f'Write "{meant}".' if meant else did_you_mean(text, choices) or f"Choose from {', '.join(choices)}."
    )
    if field in ("dtype", "format"):
        message = f"the kernel compiler does not know the {field} {show_value(value)}"
        return SchemaProblem(keys, message, hint, meant=meant)
    message = f"{show_value(value)} is not a value of `{field}`, and will not have the effect of one"
    return SchemaProblem(keys, message, hint, fatal=not isinstance(value, str), meant=meant)


def show_value(value: object) -> str:
    """A JSON value, short enough for a message."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."
