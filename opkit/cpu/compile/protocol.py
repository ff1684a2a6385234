"""Requests to a worker and its replies. opkit/cpu/native/worker/worker.h is the other side."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from opkit.model.units import ComputeUnit

Field = int | str | bytes | Sequence[int]
Record = dict[str, Any]


def encode(fields: Iterable[Field]) -> bytes:
    """An integer is one word. Text, bytes and lists of integers follow their length."""
    pieces = []
    for field in fields:
        if isinstance(field, int):
            pieces.append(struct.pack("=q", field))
        elif isinstance(field, (str, bytes)):
            data = os.fsencode(field)
            pieces.append(struct.pack("=q", len(data)) + data)
        else:
            pieces.append(struct.pack(f"={len(field) + 1}q", len(field), *field))
    return b"".join(pieces)


def decode(reply: bytes) -> list[Record]:
    records = []
    for line in reply.splitlines():
        # A crash can cut a line short.
        with suppress(ValueError):
            records.append(json.loads(line.decode("utf-8", "surrogateescape")))
    return records


def host_request(unit: ComputeUnit, library: str, step: str, op_type: str) -> list[Field]:
    """How every request to the host worker begins. The keys are those of CANN's platform files."""
    l0_a, l0_b, l0_c, l1, l2 = unit.cube_memories
    platform = {
        "version.SoC_version": unit.soc,
        "version.Short_SoC_version": "Ascend" + unit.name.removeprefix("ascend").upper(),
        "version.NpuArch": unit.npu_arch,
        "SoCInfo.ai_core_cnt": unit.cube_cores,
        "SoCInfo.cube_core_cnt": unit.cube_cores,
        "SoCInfo.vector_core_cnt": unit.vector_cores,
        "SoCInfo.l2_size": l2,
        "AICoreSpec.ub_size": unit.ub_bytes,
        "AICoreSpec.l0_a_size": l0_a,
        "AICoreSpec.l0_b_size": l0_b,
        "AICoreSpec.l0_c_size": l0_c,
        "AICoreSpec.l1_size": l1,
        "opkit.vector_blocks": vector_blocks(unit),
        "opkit.system_workspace": unit.system_workspace,
    }
    return [len(platform), *(str(item) for pair in platform.items() for item in pair), library, step, op_type]


def vector_blocks(unit: ComputeUnit) -> int:
    """The cores that run a vector kernel. Before cube and vector units were split, those are the AI cores."""
    return max(unit.cube_cores, unit.vector_cores)
