"""The kinds of operator. One list holds operators of all kinds, and each says which it is."""

from __future__ import annotations

from enum import Enum

from opkit.model.units import AICPU_UNIT


class OperatorKind(Enum):
    AI_CORE = "AI Core"
    """Its kernel is Ascend C, and is compiled for each compute unit."""
    AI_CPU = "AI CPU"
    """Its kernel is plain C++ and serves every chip. It may share its op type with an AI Core operator."""

    @staticmethod
    def of_unit(unit: str) -> OperatorKind:
        return OperatorKind.AI_CPU if unit == AICPU_UNIT else OperatorKind.AI_CORE
