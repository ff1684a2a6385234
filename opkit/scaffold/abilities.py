"""Refusing a scaffold that a compute unit could not run."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from opkit.model.architectures import Abilities
from opkit.model.definition import Signature
from opkit.model.diagnostics import NOWHERE, Location
from opkit.model.dtypes import DTYPES
from opkit.model.errors import UsageError
from opkit.model.units import UNITS
from opkit.read.signature import refusal

_UNKEYED_FORMATS = frozenset(f"FRACTAL_NZ_C0_{size}" for size in (2, 4, 8))


def abilities(unit: str) -> Abilities:
    known = _known_abilities(unit)
    if known is None:
        message = f"CANN's open sources do not describe {unit} well enough to write a kernel for it"
        raise UsageError(message, f"The templates cover {_units_with(lambda _: True)}.")
    return known


def missing_dtypes(unit: str) -> tuple[str, ...]:
    """The dtypes that the unit is known not to have."""
    known = _known_abilities(unit)
    return known.lacks_dtypes if known else ()


def queued_tiles(unit: str) -> int:
    """How many tensors one position may hold."""
    architecture = UNITS[unit].architecture
    return architecture.event_ids if architecture else 0


def require(units: Sequence[str], able: Callable[[str], bool], what: str, at: Location = NOWHERE) -> None:
    for unit in units:
        abilities(unit)
        if not able(unit):
            others = _units_with(able)
            hint = f"These units can: {others}." if others else "Start from --template generic."
            raise refusal(at, f"{unit} cannot {what}", hint)


def require_feature(units: Sequence[str], feature: str, use: str, at: Location = NOWHERE) -> None:
    require(units, lambda unit: feature not in abilities(unit).lacks, f"{use}, for lack of {feature}", at)


def require_dtype(units: Sequence[str], dtype: str, at: Location, *, computes: bool = False) -> None:
    if computes:
        require(
            units,
            lambda unit: dtype in abilities(unit).converts + abilities(unit).integers,
            f"compute in {dtype}",
            at,
        )
    require(units, lambda unit: dtype not in missing_dtypes(unit), f"hold {dtype} tensors", at)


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


def _known_abilities(unit: str) -> Abilities | None:
    architecture = UNITS[unit].architecture
    return architecture.abilities if architecture else None


def _units_with(able: Callable[[str], bool]) -> str:
    return ", ".join(unit for unit in UNITS if _known_abilities(unit) and able(unit))
