"""Requests to a worker and its replies. opkit/cpu/native/worker/worker.h is the other side."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from opkit.model.cube_facts import cube_facts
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
    """How every request to the host worker begins."""
    platform = platform_values(unit)
    return [len(platform), *(str(item) for pair in platform.items() for item in pair), library, step, op_type]


def platform_values(unit: ComputeUnit) -> dict[str, object]:
    """By section and key of CANN's platform files."""
    sizes = unit.sizes
    return {
        "version.SoC_version": unit.soc,
        "version.Short_SoC_version": sizes.family,
        "version.NpuArch": unit.npu_arch,
        "SoCInfo.ai_core_cnt": sizes.cube_cores,
        "SoCInfo.cube_core_cnt": sizes.cube_cores,
        "SoCInfo.vector_core_cnt": sizes.vector_cores,
        "SoCInfo.l2_size": sizes.l2,
        "SoCInfo.memory_size": sizes.global_memory,
        "AICoreSpec.ub_size": sizes.ub,
        "AICoreSpec.l0_a_size": sizes.l0_a,
        "AICoreSpec.l0_b_size": sizes.l0_b,
        "AICoreSpec.l0_c_size": sizes.l0_c,
        "AICoreSpec.l1_size": sizes.l1,
        "AICoreSpec.fb0_size": sizes.fixpipe_buffer,
        "AICoreSpec.bt_size": sizes.bias_table,
        **cube_facts(sizes.family),
        "opkit.vector_blocks": sizes.vector_blocks,
        "opkit.system_workspace": unit.system_workspace,
    }
