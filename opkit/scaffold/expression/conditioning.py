"""Choosing test inputs on which a program is finite, and the tolerance that float32 needs there.

Random inputs hit every pole sooner or later, and a test of `1 / (x - y)` would then fail on rounding alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from opkit.scaffold.expression.functions import PRIMITIVES, SELECTIONS
from opkit.scaffold.expression.program import FormulaProgram, Step

Range = tuple[float, float]

DEFAULT_RANGE = (-4, 4)
_RANGES: tuple[Range, ...] = (
    DEFAULT_RANGE,
    (-1, 1),
    (1, 4),
    (0.5, 2),
    (-0.5, 0.5),
    (0.25, 0.75),
    (2, 3),
    (-4, -1),
    (8, 12),
    (1, 1.25),
    (-0.75, -0.25),
    (0.0625, 0.125),
)
_LARGEST_RESULT = 3e4  # fits float16 and int16
_LARGEST_STEP = 1e30
_LARGEST_ERROR = 1e-2
_ROUNDING = 2**-23
_SAMPLES = 24


class Conditioning(NamedTuple):
    ranges: dict[str, Range]
    error: float
    """An estimate of how far float32 strays from the exact result."""


def condition(
    program: FormulaProgram,
    roots: list[int],
    tensors: Sequence[str],
    attribute_sets: Sequence[Mapping[str, float]],
    *,
    whole: bool = False,
    unsigned: bool = False,
) -> Conditioning | None:
    """None when no range that it tries is safe. `whole` and `unsigned` are what the dtypes can hold."""
    steps = {number: program.steps[number] for number in program.needed(roots)}
    for ranges in _candidates(tensors):
        ends = [end for bounds in ranges.values() for end in bounds]
        if (whole and any(end % 1 for end in ends)) or (unsigned and min(ends) < 0):
            continue
        boxes = [
            ranges | {name: (value, value) for name, value in values.items()} for values in attribute_sets
        ]
        try:
            if all(_largest(steps, roots, box) <= _LARGEST_RESULT for box in boxes):
                error = max(_error(steps, roots, point) for box in boxes for point in _points(box))
                if error <= _LARGEST_ERROR:
                    return Conditioning(ranges, error)
        except (ValueError, ArithmeticError):
            continue
    return None


def _candidates(tensors: Sequence[str]) -> Iterator[dict[str, Range]]:
    for bounds in _RANGES:
        yield dict.fromkeys(tensors, bounds)
    for order in (tensors, tensors[::-1]):
        yield {name: (2 * index + 1, 2 * index + 2) for index, name in enumerate(order)}


def _largest(steps: Mapping[int, Step], roots: list[int], box: Mapping[str, Range]) -> float:
    """Interval arithmetic. Raises ValueError where a step may leave its domain."""
    bounds: dict[int, Range] = {}
    for number, step in steps.items():
        if step.operands:
            bounds[number] = _bounds(step, [bounds[operand] for operand in step.operands])
        else:
            bounds[number] = box.get(step.name, (step.value, step.value))
        if not max(map(abs, bounds[number])) <= _LARGEST_STEP:
            raise ValueError
    return max(abs(end) for root in roots for end in bounds[root])


def _bounds(step: Step, operands: list[Range]) -> Range:
    operation = step.operation
    if operation in ("sin", "cos"):
        return -1, 1
    if operation in SELECTIONS:
        return min(operands[2] + operands[3]), max(operands[2] + operands[3])
    if operation == "div" and operands[1][0] <= 0 <= operands[1][1]:
        raise ValueError
    if operation in ("sqrt", "pow") and operands[0][0] <= 0:
        raise ValueError
    # Each of the rest is monotonic in each operand on either side of zero.
    turning = [(low, high, 0) if low < 0 < high else (low, high) for low, high in operands]
    same = len(set(step.operands)) < len(step.operands)
    values = [
        PRIMITIVES[operation](*corner)
        for corner in (zip(*turning, strict=True) if same else product(*turning))
    ]
    return min(values), max(values)


def _points(box: Mapping[str, Range]) -> Iterator[dict[str, float]]:
    random = Random(0)
    for _ in range(_SAMPLES):
        yield {name: random.choice([*bounds, random.uniform(*bounds)]) for name, bounds in box.items()}


def _error(steps: Mapping[int, Step], roots: list[int], point: Mapping[str, float]) -> float:
    """Carry each step's rounding through the steps after it."""
    values: dict[int, float] = {}
    errors: dict[int, float] = {}
    for number, step in steps.items():
        carried = 0.0
        if not step.operands:
            values[number] = point.get(step.name, step.value)
        else:
            function, operands = PRIMITIVES[step.operation], [values[operand] for operand in step.operands]
            values[number] = function(*operands)
            for place in range((2 if step.operation in SELECTIONS else 0), len(operands)):
                moved = [*operands]
                moved[place] += errors[step.operands[place]]
                carried += abs(function(*moved) - values[number])
        errors[number] = carried + _ROUNDING * math.fabs(values[number])
    return max(errors[root] for root in roots)
