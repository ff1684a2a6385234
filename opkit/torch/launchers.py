"""The kernels of a direct launcher. It returns nothing, so fake tensors need no shapes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opkit.api.jit import JitKernel
from opkit.call.findings import CallError
from opkit.call.tensors import is_tensor
from opkit.extension.schema import Schema


class LauncherKernels:
    def __init__(self, build: Callable[[], JitKernel], launcher: str, schema: Schema) -> None:
        self._build, self._launcher, self.schema = build, launcher, schema

    def real(self, *values: Any) -> None:
        for argument, value in zip(self.schema.arguments, values, strict=True):
            if is_tensor(value) and not value.is_contiguous():
                raise CallError(f"{argument.name} must be contiguous")
        self._build()[self._launcher](*values)

    def fake(self, *values: Any) -> None:
        return None
