"""What runs a call once its arguments are bound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from opkit.call.binding import Array, Call
from opkit.model.definition import Signature
from opkit.model.diagnostics import Diagnostic


@dataclass(frozen=True)
class Outcome:
    tensors: Sequence[Sequence[Array]]
    """Those of each output: none when it is absent, any number when it is dynamic."""
    findings: Sequence[Diagnostic] = ()
    row: int | None = None
    """The row of the signature whose kernel ran."""
    has_deterministic_mode: bool = False
    """Whether the call would have gone another way in that mode."""


class Backend(Protocol):
    def signature(self) -> Signature:
        """Asked before each call, so that an edited operator is read again."""

    def allowed_rules(self) -> Sequence[str]: ...

    def run(self, call: Call) -> Outcome:
        """Errors of a kernel that has run are among the findings. Earlier ones are raised."""
