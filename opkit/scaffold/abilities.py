"""What each generation of vector core can do, from the Ascend C API reference."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from opkit.model.definition import NOWHERE, Signature
from opkit.model.diagnostics import Location
from opkit.model.dtypes import DTYPES
from opkit.model.errors import UsageError
from opkit.model.units import UNITS
from opkit.read.signature import refusal

_FLOATS = ("float16", "float32")
_BYTES = ("int8", "uint8")
_UNKEYED_FORMATS = frozenset(f"FRACTAL_NZ_C0_{size}" for size in (2, 4, 8))
_TINY_FLOATS = tuple(name for name in DTYPES if name.startswith(("float8", "float4", "hifloat")))


class Abilities(NamedTuple):
    converts: tuple[str, ...]
    """The dtypes that it casts to float and back."""
    integers: tuple[str, ...]
    """The integer dtypes in which it adds, multiplies and compares."""
    lacks_dtypes: tuple[str, ...] = _TINY_FLOATS
    lacks: tuple[str, ...] = ()
    queued_tiles: int = 8
    """How many tensors one position may hold, which is the number of its event ids."""


_BY_ARCHITECTURE = {
    3510: Abilities((*_FLOATS, "bfloat16", *_BYTES), ("int16", "int32", "int64"), ()),
    2201: Abilities((*_FLOATS, "bfloat16", *_BYTES), ("int16", "int32")),
    3002: Abilities(_FLOATS + _BYTES, ("int16", "int32"), lacks=("math library", "tensor lists")),
    2002: Abilities(_FLOATS + _BYTES, ("int16", "int32"), ("bfloat16", *_TINY_FLOATS)),
    1001: Abilities(
        _FLOATS + _BYTES,
        ("int32",),
        ("bfloat16", *_TINY_FLOATS),
        ("math library", "tensor lists", "Select", "float reductions", "Maxs", "Mins", "integer scalars"),
        queued_tiles=4,
    ),
    **dict.fromkeys(
        (3003, 3113), Abilities(_FLOATS, ("int16", "int32"), ("bfloat16", *_TINY_FLOATS), ("math library",))
    ),
}


def abilities(unit: str) -> Abilities:
    if UNITS[unit].npu_arch not in _BY_ARCHITECTURE:
        message = f"CANN's open sources do not describe {unit} well enough to write a kernel for it"
        raise UsageError(message, f"The templates cover {_units_with(lambda _: True)}.")
    return _BY_ARCHITECTURE[UNITS[unit].npu_arch]


def missing_dtypes(unit: str) -> tuple[str, ...]:
    """The dtypes that the unit is known not to have."""
    known = _BY_ARCHITECTURE.get(UNITS[unit].npu_arch)
    return known.lacks_dtypes if known else ()


def require(
    units: Sequence[str], able: Callable[[Abilities], bool], what: str, at: Location = NOWHERE
) -> None:
    for unit in units:
        if not able(abilities(unit)):
            others = _units_with(able)
            hint = f"These units can: {others}." if others else "Start from --template generic."
            raise refusal(at, f"{unit} cannot {what}", hint)


def require_feature(units: Sequence[str], feature: str, use: str, at: Location = NOWHERE) -> None:
    require(units, lambda unit: feature not in unit.lacks, f"{use}, for lack of {feature}", at)


def require_dtype(units: Sequence[str], dtype: str, at: Location, *, computes: bool = False) -> None:
    if computes:
        require(units, lambda unit: dtype in unit.converts + unit.integers, f"compute in {dtype}", at)
    require(units, lambda unit: dtype not in unit.lacks_dtypes, f"hold {dtype} tensors", at)


def check_signature_runs(signature: Signature, units: Sequence[str]) -> None:
    for port in signature.ports:
        for dtype in dict.fromkeys(port.dtypes):
            if not DTYPES[dtype].cpp:
                message = f"{port.name}: the kernel compiler has no type for {dtype}"
                raise refusal(port.location, message, "Take the dtype out, or write an AI CPU operator.")
            require_dtype(units, dtype, port.location)
        if unkeyed := sorted(_UNKEYED_FORMATS.intersection(port.formats)):
            message = f"{port.name}: CANN has no key for {unkeyed[0]}, so no call could find the kernel"
            raise refusal(port.location, message, "Declare the tensor as ND.")
        if port.param_type == "dynamic":
            require_feature(units, "tensor lists", f"take the dynamic tensor {port.name}", port.location)


def _units_with(able: Callable[[Abilities], bool]) -> str:
    known = (unit for unit in UNITS.values() if unit.npu_arch in _BY_ARCHITECTURE)
    return ", ".join(unit.name for unit in known if able(_BY_ARCHITECTURE[unit.npu_arch]))
