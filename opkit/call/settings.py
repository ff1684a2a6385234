"""How operators are built and run. `opkit test` hands these to pytest through the environment."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields

from opkit.model import fs
from opkit.model.errors import UsageError

_ON, _OFF = ("1", "true", "on", "yes"), ("", "0", "false", "off", "no")


@dataclass(frozen=True)
class Settings:
    compute_unit: str = ""
    sanitize: bool = False
    coverage_dir: str = ""
    """Where line counts are collected. Empty to count none."""
    timeout: float = 0
    """The most CPU seconds for one call. 0 for a limit that grows with the call's size."""
    device: str = ""
    """`cpu`, `npu` or `npu:N`. Empty for the usual one."""
    project: str = ""
    """The project's root. Empty to look for it above the operator."""
    deterministic: bool = False
    skip_races: bool = False
    """Whether to look for no races and no reads of unwritten memory."""
    gdb: bool = False
    breakpoints: str = ""
    """For gdb, one on each line."""

    @staticmethod
    def from_environment() -> Settings:
        timeout = os.environ.get("OPKIT_TIMEOUT") or "0"
        try:
            seconds = float(timeout)
        except ValueError:
            raise UsageError(f"OPKIT_TIMEOUT is {timeout!r}, which is no number of seconds") from None
        return Settings(
            os.environ.get("OPKIT_COMPUTE_UNIT", ""),
            switch("OPKIT_SANITIZE"),
            os.environ.get("OPKIT_COVERAGE_DIR", ""),
            seconds,
            os.environ.get("OPKIT_DEVICE", ""),
            os.environ.get("OPKIT_PROJECT", ""),
            switch("OPKIT_DETERMINISTIC"),
            switch("OPKIT_SKIP_RACES"),
            switch("OPKIT_GDB"),
            os.environ.get("OPKIT_BREAKPOINTS", ""),
        )

    def to_environment(self) -> dict[str, str]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {f"OPKIT_{name.upper()}": str(value) for name, value in values.items() if value}


def switch(variable: str) -> bool:
    value = fs.variable(variable)
    if value.strip().lower() not in _ON + _OFF:
        raise UsageError(f"{variable} is {value!r}", "Set it to 1 or 0.")
    return value.strip().lower() in _ON
