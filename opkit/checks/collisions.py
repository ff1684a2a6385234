"""Why two entries of a binary JSON get the same key."""

from __future__ import annotations

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from opkit.checks.subjects import BinaryFile, Collision
from opkit.model.kernels import Kernel


class CollisionKind(Enum):
    CUSTOM = auto()
    OPTIONAL = auto()
    WIDTH = auto()
    ATTRIBUTES = auto()
    IDENTICAL = auto()


class Difference(NamedTuple):
    collision: Collision
    kind: CollisionKind
    dtypes: tuple[int, ...] = ()
    """The positions of the optional tensors whose dtypes differ."""


def differences(file: BinaryFile, *kinds: CollisionKind) -> list[Difference]:
    if not file.collisions:
        return []
    return [difference for difference in _all_differences(file) if difference.kind in kinds]


@lru_cache(maxsize=1)
def _all_differences(file: BinaryFile) -> list[Difference]:
    """Five rules ask for those of one file in turn."""
    return [_compare(item, file.kernels[item.first], file.kernels[item.later]) for item in file.collisions]


def _compare(collision: Collision, first: Kernel, later: Kernel) -> Difference:
    if later.custom_key:
        return Difference(collision, CollisionKind.CUSTOM)
    unlike = [
        (position, one, other)
        for position, (one, other) in enumerate(zip(first.tensors, later.tensors, strict=False))
        if one and other and (one.dtype, one.format) != (other.dtype, other.format)
    ]
    optional = [(position, one, other) for position, one, other in unlike if other.param_type == "optional"]
    if optional:
        dtypes = tuple(position for position, one, other in optional if one.dtype != other.dtype)
        return Difference(collision, CollisionKind.OPTIONAL, dtypes)
    if any("dtype_match_mode" in tensor.fields for _, *pair in unlike for tensor in pair):
        return Difference(collision, CollisionKind.WIDTH)
    values = [[item and item.get("value") for item in kernel.attributes] for kernel in (first, later)]
    return Difference(
        collision, CollisionKind.IDENTICAL if values[0] == values[1] else CollisionKind.ATTRIBUTES
    )
