"""Conditions that several planners set."""

from __future__ import annotations

from collections.abc import Sequence

from opkit.model.definition import Signature
from opkit.model.units import UNITS
from opkit.read.signature import Blueprint, refusal

FLOATS = ("float16", "float32", "bfloat16")
USE_GENERIC = "--template generic takes any signature."


def kernel_forms(units: Sequence[str], *, fits_registers: bool = True) -> dict[str, bool]:
    """Which of a template's two kernels are written: on whole tiles, and in registers."""
    in_registers = [fits_registers and UNITS[unit].is_regbase for unit in units]
    return {"uses_tiles": not all(in_registers), "uses_registers": any(in_registers)}


def refuse_option(blueprint: Blueprint, value: str, what: str, template: str) -> None:
    if value:
        message = f"the {blueprint.template} template has no use for {what}"
        raise refusal(blueprint.signature.location, message, f"Use the {template} template.")


def require_plain_tensors(signature: Signature) -> None:
    """Every tensor is always there, and laid out like the first."""
    for port in signature.ports:
        if port.param_type != "required":
            raise refusal(
                port.location, f"this template has no {port.param_type} tensors: {port.name}", USE_GENERIC
            )
        if port.formats != signature.ports[0].formats:
            message = f"{port.name} and {signature.ports[0].name} differ in format"
            raise refusal(port.location, message, USE_GENERIC)
