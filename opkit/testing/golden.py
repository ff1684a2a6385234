"""An operator's scripts in `tests/assets/`, which give expected results and mend inputs."""

from __future__ import annotations

import runpy
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError

Function = Callable[..., Any]


class MissingModuleError(OpkitError):
    """A script needs a Python package that is not installed."""


class Golden(NamedTuple):
    expect: Function
    mend_inputs: Function | None


def script_of(folder: Path) -> Path:
    return folder / "tests/assets/golden.py"


@cache
def load_golden(folder: Path, name: str) -> Golden:
    """`name` is a row's `op_name`."""
    golden = script_of(folder)
    scripts = [golden, *(golden.with_name(file) for file in ("input.py", "inputs.py"))]
    found = {key: value for path in scripts if path.is_file() for key, value in _entries(path, name).items()}
    spec = found.get("__spec__")
    expect = found.get("__golden__") or getattr(spec, "golden", None)
    if not callable(expect):
        raise OpkitError(
            f"{display_path(golden)} has no function for {name}",
            f'Name it there: __golden__ = {{"kernel": {{"{name}": "FUNCTION"}}}}.',
        )
    return Golden(expect, found.get("__input__") or getattr(spec, "customize_inputs", None))


def _entries(path: Path, name: str) -> dict[str, Any]:
    """By table, what each of a script's tables names for the operator."""
    # Scripts import their neighbours, and must leave no __pycache__ in the user's tree.
    sys.path.insert(0, str(path.parent))
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        names = runpy.run_path(str(path))
    except ModuleNotFoundError as error:
        raise MissingModuleError(f"{display_path(path)} needs {error.name}", "Install it.") from None
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = wrote_bytecode
    tables = {
        key: names[key].get("kernel", names[key])
        for key in ("__golden__", "__input__", "__spec__")
        if isinstance(names.get(key), dict)
    }
    return {key: names.get(table[name], table[name]) for key, table in tables.items() if name in table}
