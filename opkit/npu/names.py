"""How users name a device."""

from __future__ import annotations

import re

from opkit.model.errors import UsageError


def device_index(device: str) -> int | None:
    """None for `cpu`, and the number of `npu` or `npu:N`."""
    found = re.fullmatch(r"cpu|npu(?::([0-9]{1,4}))?", device)
    if not found:
        raise UsageError(f"unknown device {device!r}", "Devices: cpu, npu, npu:1, ...")
    return None if device == "cpu" else int(found[1] or 0)
