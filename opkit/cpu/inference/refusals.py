"""The failure of shapes that cannot be derived."""

from __future__ import annotations

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError

NOT_DERIVED = "shape-not-derived"


class NotDerivedError(ReadError):
    def __init__(self, location: Location, reason: str, hint: str = "") -> None:
        super().__init__(location, reason, hint, NOT_DERIVED)
