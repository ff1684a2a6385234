"""Host code on shapes just past 2^31 and 2^32 elements. No tensor is allocated and no kernel runs.

Signed overflow and division by zero are caught where they happen. g++ cannot catch a narrowing, so that is
told from the tiling data: a kernel has nothing else to learn the size from.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from opkit.call.binding import Array, Call
from opkit.call.findings import OperatorError
from opkit.cpu.run.arena import phantom
from opkit.cpu.run.backend import CpuBackend, Decision
from opkit.cpu.run.worker import FAULTS
from opkit.model.diagnostics import Diagnostic, Severity

RULE = "huge-shape"
_SECONDS = 2
_CURE = "use 64-bit integers for it, or refuse such shapes in tiling"


def huge_shape_findings(backend: CpuBackend, call: Call, severity: Severity) -> list[Diagnostic]:
    """Grows the first axis of the call's largest input, and then the last, with the inputs that share it."""
    settings = replace(backend.settings, timeout=_SECONDS, gdb=False, coverage_dir="")
    main = largest_input(call)
    if main is None or main.size == 0 or main.ndim == 0:
        return []
    host = CpuBackend(backend.program, settings)
    found = (item for axis in (0, -1)[: main.ndim] for item in _along(host, call, main, axis))
    by_place = {item.location: replace(item, rule=RULE, severity=severity) for item in reversed(list(found))}
    return list(reversed(by_place.values()))


def largest_input(call: Call) -> Array | None:
    pairs = zip(call.signature.inputs, call.inputs, strict=True)
    arrays = [array for port, own in pairs for array in own if not (port.value_depend or port.scalar)]
    return max(arrays, key=lambda array: array.size, default=None)


def _along(backend: CpuBackend, call: Call, main: Array, axis: int) -> Iterator[Diagnostic]:
    slice_size = main.size // main.shape[axis]
    decisions, sizes = [], []
    for added in (0, 2**31, 2**32):
        length = main.shape[axis] + math.ceil(added / slice_size)
        shape = list(_with_length(main, axis, length).shape)
        try:
            decision = backend.decide(_grown(call, main, axis, length))
            findings = decision.host.findings
        except OperatorError as error:
            decision, findings = None, list(error.findings)
        faults = [item for item in findings if added and item.rule in (*FAULTS, "host-overflow")]
        yield from (replace(item, message=f"for the shape {shape}: {item.message}") for item in faults)
        # A refusal is the right answer to a shape that the kernel cannot take.
        if faults or decision is None or decision.tiling is None:
            return
        decisions.append(decision)
        sizes.append(length * slice_size)
    if (problem := _lost_size(decisions, sizes)) and (tiling := decisions[-1].tiling):
        message = f"for the shape {shape}, {problem}; {_CURE}"
        yield Diagnostic(RULE, Severity.WARNING, tiling.huge_size_at or tiling.decided_at, message)


def _lost_size(decisions: list[Decision], sizes: list[int]) -> str:
    tilings = [decision.tiling for decision in decisions if decision.tiling]
    words = [np.frombuffer(tiling.data, np.uint32, len(tiling.data) // 4).tolist() for tiling in tilings]
    for index, pair in enumerate(zip(words[1], words[2], strict=False)):
        if pair == (sizes[1], sizes[2] % 2**32) and words[2][index + 1 : index + 2] != [sizes[2] >> 32]:
            return f"its {sizes[2]} elements are cut to {pair[1]} at byte {4 * index} of the tiling data"
    small, middle, large = ((item.key, item.blocks, item.workspace, item.data) for item in tilings)
    # A kernel can read the shapes of a list itself.
    has_lists = any(port.param_type == "dynamic" for port in decisions[0].host.call.signature.ports)
    matters = middle != small or (decisions[2].shapes != decisions[0].shapes and not has_lists)
    if large == small and matters and sizes[2] - sizes[0] == 2**32:
        return f"tiling decides the same as for {sizes[0]} elements, so a size is cut to 32 bits"
    return ""


def _grown(call: Call, main: Array, axis: int, length: int) -> Call:
    def shares_axis(array: Array) -> bool:
        has_it = array.ndim == main.ndim or (axis == -1 and array.ndim > 0)
        return has_it and array.shape[axis] == main.shape[axis]

    inputs = tuple(
        tuple(
            _with_length(array, axis, length)
            if shares_axis(array) and not (port.value_depend or port.scalar)
            else array
            for array in arrays
        )
        for port, arrays in zip(call.signature.inputs, call.inputs, strict=True)
    )
    return replace(call, inputs=inputs)


def _with_length(array: Array, axis: int, length: int) -> Array:
    shape = list(array.shape)
    shape[axis] = length
    return phantom(tuple(shape), array.dtype)
