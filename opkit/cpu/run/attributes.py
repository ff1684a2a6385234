"""A call's attributes as a worker reads them, with `read_attribute` of worker.h."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from opkit.call.binding import Call
from opkit.cpu.compile.protocol import Field

_ITEMS = {"int": np.int64, "float": np.float32, "bool": np.bool_}


def attribute_fields(call: Call) -> Iterator[Field]:
    yield len(call.attributes)
    for attribute, value in zip(call.signature.attributes, call.attributes, strict=True):
        kind = attribute.type.lower()
        item, depth = kind.replace("list", ""), kind.count("list")
        if item == "str":
            yield from (attribute.name, item, 1, 0, 1, value.encode())
            continue
        dtype = np.dtype(_ITEMS[item])
        with np.errstate(over="ignore"):
            rows = [np.array(row, dtype).tobytes() for row in (value if depth == 2 else [value])]
        yield from (attribute.name, item, dtype.itemsize, depth, len(rows))
        yield from rows
