"""What inference is asked about: a signature, less the outputs that a caller passes or a rule describes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from opkit.cpu.inference.refusals import NotDerivedError
from opkit.model.config import CONFIG_NAME, TorchSettings
from opkit.model.definition import Port, Signature
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.units import UNITS

GIVEN = "given"
"""In place of a shape rule: the caller passes this output."""


@dataclass(frozen=True)
class Subject:
    operator: str
    """Its key in `opkit.yaml`."""
    signature: Signature
    settings: TorchSettings
    units: tuple[str, ...]
    takes_other_dtypes: bool = False
    """A hand-written API may convert its inputs."""

    def __post_init__(self) -> None:
        inputs = {port.name for port in self.signature.inputs}
        names = [port.name for port in self.signature.outputs if port.name not in inputs]
        for name, rule in (*self.settings.shapes.items(), *self.settings.dtypes.items()):
            if name not in names:
                message = f"{self.signature.op_type} has no output {name} that needs a rule"
                raise ReadError(
                    rule.location, message, did_you_mean(name, names) or f"It has {', '.join(names)}."
                )

    @cached_property
    def passed(self) -> frozenset[str]:
        """The outputs that are written in place, and those that are `given`."""
        given = {name for name, rule in self.settings.shapes.items() if rule.text.strip() == GIVEN}
        inputs = {port.name for port in self.signature.inputs}
        return frozenset(port.name for port in self.signature.outputs if port.name in given | inputs)

    @property
    def soc_family(self) -> str:
        """Empty unless all of its units have the same."""
        families = {UNITS[unit].sizes.family if unit in UNITS else "" for unit in self.units}
        return families.pop() if len(families) == 1 else ""

    @property
    def results(self) -> list[Port]:
        return [port for port in self.signature.outputs if port.name not in self.passed]

    @property
    def without_shape_rule(self) -> list[Port]:
        return [port for port in self.results if port.name not in self.settings.shapes]

    @property
    def has_open_dtypes(self) -> bool:
        """Whether the dtypes of a call's tensors can leave those of its results open."""
        results = [port for port in self.results if port.name not in self.settings.dtypes]
        inputs = [
            port for port in self.signature.inputs if port.param_type == "required" and not port.is_on_host
        ] or [port for port in self.signature.inputs if port.param_type == "dynamic"]
        rows = range(self.signature.row_count)
        known, whole = (
            {tuple(port.dtypes[row] for port in ports) for row in rows}
            for ports in (inputs, inputs + results)
        )
        return bool(results) and (self.takes_other_dtypes or len(known) < len(whole))

    def refusal(self, location: Location, reason: str, kind: str = "shapes") -> NotDerivedError:
        first = next((port.name for port in self.signature.inputs), "x")
        example = f"{first}.{kind[:-1]}"
        ports = self.without_shape_rule if kind == "shapes" else self.results
        rules = ", ".join(f"{port.name}: {example}" for port in ports)
        hint = (
            f"State them in {CONFIG_NAME}, in the form "
            f"operators: {{{self.operator}: {{torch: {{{kind}: {{{rules}}}}}}}}}. "
            "docs/torch.md has the syntax."
        )
        return NotDerivedError(
            location, f"the {kind} of {self.signature.op_type} cannot be derived: {reason}", hint
        )
