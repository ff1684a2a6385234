"""`<op>_binary.json`: the kernels that an operator is compiled into for one compute unit."""

from __future__ import annotations

import json
from pathlib import Path

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.kernels import Kernel
from opkit.read.text import read_text

_FILE_FIELDS = ("optional_input_mode", "optional_output_mode", "dynamic_param_mode")


def read_kernels(path: Path) -> tuple[Kernel, ...]:
    try:
        data = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ReadError(Location(path, error.lineno, error.colno), error.msg, rule="invalid-json") from None
    fields = {name: data[name] for name in _FILE_FIELDS if name in data}
    return tuple(Kernel(entry, fields) for entry in data["op_list"])
