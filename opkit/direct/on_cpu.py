"""Calling a launcher in a worker. opkit/cpu/native/direct/launcher_worker.cpp reads the request."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opkit.call.findings import CallError
from opkit.call.settings import Settings
from opkit.cpu.compile.protocol import Field
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.launch import Role
from opkit.cpu.run.library import Library
from opkit.cpu.run.worker import run_worker
from opkit.direct.arguments import (
    Argument,
    BufferAddress,
    HostPointer,
    LauncherCall,
    Stream,
    address_bytes,
)
from opkit.direct.building import Built
from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import OpkitError

_VALUE, _HOST_POINTER, _ARRAY = range(3)


def call_on_cpu(built: Built, call: LauncherCall, settings: Settings) -> tuple[Any, Sequence[Diagnostic]]:
    """The launcher's result and the findings. After an error, the caller's arrays are as they were."""
    assert built.cpu
    if call.takes_addresses:
        raise CallError("this kernel was built for the CPU, so its pointers take NumPy arrays")
    if not (built.path.exists() and built.cpu.worker.exists()):
        raise OpkitError("the kernel has been pruned from the cache", "Call opkit.jit again.")
    library = Library(built.path, built.cpu.worker, built.cpu.compiler, built.sources.paths)
    arena = Arena()
    numbers = [arena.add(buffer.array) for buffer in call.buffers]
    request: list[Field] = [str(built.path), call.launcher.symbol, len(call.buffers)]
    for buffer, number in zip(call.buffers, numbers, strict=True):
        role = Role.IN_OUT if buffer.written else Role.INPUT
        request += [buffer.name, number, buffer.array.nbytes, role, buffer.array.itemsize]
    request += [len(call.arguments), *(field for item in call.arguments for field in _fields(item))]
    reply = run_worker(library, request, arena, settings)
    if any(finding.severity is Severity.ERROR for finding in reply.findings):
        return None, reply.findings
    for buffer, number in zip(call.buffers, numbers, strict=True):
        if buffer.written:
            buffer.array[...] = arena.read(number, buffer.array.shape, buffer.array.dtype)
    return call.result(bytes.fromhex(reply.all("launch")[0]["result"])), reply.findings


def _fields(argument: Argument) -> list[Field]:
    if isinstance(argument, BufferAddress):
        return [_ARRAY, argument.place]
    if isinstance(argument, Stream):
        return [_VALUE, address_bytes(0)]
    return [_HOST_POINTER if isinstance(argument, HostPointer) else _VALUE, argument.data]
