"""One source with a kernel that adds two tensors, and its launcher."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from opkit.model.definition import Port
from opkit.model.dtypes import DTYPES
from opkit.model.units import UNITS
from opkit.read.signature import Blueprint, refusal
from opkit.scaffold.planners import generic
from opkit.scaffold.views import OperatorView

_DTYPES = ("float16", "float32", "int16", "int32")
_UNITS = [name for name, unit in UNITS.items() if unit.architecture and unit.architecture.split_cores]


def complete(blueprint: Blueprint) -> Blueprint:
    signature = blueprint.signature
    if signature.ports or signature.attributes:
        hint = "Its parameters are those of the launcher: edit them in the new source."
        raise refusal(signature.location, "a direct-launch kernel has no signature", hint)
    for dtype in blueprint.dtypes:
        if dtype not in _DTYPES:
            raise refusal(
                signature.location,
                f"the direct template cannot add {dtype}",
                f"It takes {', '.join(_DTYPES)}.",
            )
    for unit in blueprint.units:
        if unit not in _UNITS:
            known = ", ".join(_UNITS)
            raise refusal(
                signature.location, f"the direct template does not run on {unit}", f"It is for {known}."
            )
    added = replace(signature, inputs=(Port("x"), Port("y")), outputs=(Port("z"),))
    return generic.complete(replace(blueprint, signature=added))


def plan(blueprint: Blueprint, op: OperatorView) -> dict[str, Any]:
    types = {dtype: DTYPES[dtype].cpp for dtype in op.inputs[0].dtypes}
    return {
        "cpp_types": json.dumps(types),
        "default_type": types.get("float32") or next(iter(types.values())),
    }
