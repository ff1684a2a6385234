"""A program as Ascend C vector calls on whole tiles."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from opkit.scaffold.expression.functions import LIBRARY, SELECTIONS
from opkit.scaffold.expression.program import FormulaProgram, Step
from opkit.scaffold.literals import cpp_literal

_CALLS = {"log": "Ln"}
_SCALAR_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_MAX_SCALAR_LENGTH = 60
_BARRIER = "PipeBarrier<PIPE_V>();"
_ALSO_WRITES = {"Select": ["the reserved end of the UB"]}


class Operand(NamedTuple):
    text: str
    is_tile: bool
    constant: float | None = None


class Emitter:
    """Keeps arithmetic on scalars out of the vector unit, and reuses a tile once its value is dead."""

    def __init__(self, program: FormulaProgram, *, integers: bool, lacks: Callable[[str], bool]) -> None:
        self.program = program
        self.integers = integers
        self.lacks = lacks
        self.lines: list[str] = []
        self.temporaries: list[str] = []
        self._free: list[str] = []
        self._read: set[str] = set()
        self._written: set[str] = set()
        """Since the last barrier."""

    def emit(self, names: Mapping[str, Operand], results: Mapping[str, int]) -> None:
        """`results` gives, for the tile of each output, the step that it must end up holding."""
        order = self.program.needed(list(results.values()))
        last_use = {operand: number for number in order for operand in self.program.steps[number].operands}
        homes = {number: tile for tile, number in reversed(list(results.items()))}
        values: dict[int, Operand] = {}
        for number in order:
            step = self.program.steps[number]
            operands = [values[operand] for operand in step.operands]
            if value := self._scalar(step, operands, names):
                values[number] = value
                continue
            dead = [values[operand].text for operand in step.operands if last_use[operand] == number]
            values[number] = self._vector(step.operation, operands, homes.get(number), dead)
        for tile, number in results.items():
            value = values[number]
            if not value.is_tile:
                self._call("Duplicate", tile, value.text)
            elif value.text != tile:
                self._call("Max", tile, value.text, value.text)
                self.lines[-1] += " // a copy"
        self._barrier()

    def _scalar(self, step: Step, operands: list[Operand], names: Mapping[str, Operand]) -> Operand | None:
        if step.operation == "name":
            return names[step.name]
        if step.operation == "constant":
            return self._constant(step.value)
        if step.operation in _SCALAR_OPERATORS and not any(operand.is_tile for operand in operands):
            left, right = (_enclosed(operand.text) for operand in operands)
            text = f"{left} {_SCALAR_OPERATORS[step.operation]} {right}"
            if len(text) > _MAX_SCALAR_LENGTH or self.integers:
                return Operand(self._declare(text), False)
            return Operand(text, False)
        return None

    def _declare(self, value: str) -> str:
        name = f"scalar{len(self.lines)}"
        self.lines.append(f"const Wide {name} = {value};")
        return name

    def _barrier(self) -> None:
        self.lines.append(_BARRIER)
        self._read, self._written = set(), set()

    def _constant(self, value: float) -> Operand:
        return Operand(f"Wide({int(value)})" if self.integers else cpp_literal(float(value)), False, value)

    def _vector(self, operation: str, operands: list[Operand], home: str | None, dead: list[str]) -> Operand:
        if operation in ("add", "mul", "min", "max") and not operands[0].is_tile:
            operands = operands[::-1]
        if scalar_call := self._with_scalar(operation, operands):
            self._release(dead)
            target = home or self._take()
            self._call(scalar_call[0], target, operands[0].text, scalar_call[1])
            return Operand(target, True)

        tiles = [operand.text if operand.is_tile else self._broadcast(operand) for operand in operands]
        dead = dead + [tile for tile, operand in zip(tiles, operands, strict=True) if not operand.is_tile]
        # Library functions, and the two-step absolute value, must not write over what they read.
        in_place = operation not in LIBRARY and not (operation == "abs" and self.integers)
        self._release(dead if in_place else [])
        target = home or self._take()
        self._release([] if in_place else dead)
        if operation in SELECTIONS:
            self._call("Compare", "mask", *tiles[:2], f"CMPMODE::{operation}", count="compareCount")
            self._call("Select", target, "mask", *tiles[2:], "SELMODE::VSEL_TENSOR_TENSOR_MODE")
        elif operation in LIBRARY:
            self._call(LIBRARY[operation], target, *tiles, "scratch")
        elif not in_place:
            # Abs takes no integers.
            self._call("Duplicate", target, "Wide(0)")
            self._call("Sub", target, target, *tiles)
            self._call("Max", target, target, *tiles)
        else:
            self._call(_CALLS.get(operation, operation.capitalize()), target, *tiles)
        return Operand(target, True)

    def _with_scalar(self, operation: str, operands: list[Operand]) -> tuple[str, str] | None:
        """The call and its scalar, when a tile meets a scalar and the units have such a call."""
        if [operand.is_tile for operand in operands] != [True, False] or operation in LIBRARY:
            return None
        text, _, constant = operands[1]
        call = f"{operation.capitalize()}s"
        if self.lacks(call) or (self.integers and self.lacks("integer scalars")):
            return None
        if operation == "sub":
            negated = f"Wide(-{text})" if self.integers else f"-{_enclosed(text)}"
            return "Adds", negated if constant is None else self._constant(-constant).text
        if operation == "div":
            # Only a power of two has an exact reciprocal.
            exact = constant is not None and abs(constant) in {2.0**power for power in range(-30, 31)}
            return ("Muls", self._constant(1 / constant).text) if exact and constant else None
        return call, text

    def _broadcast(self, scalar: Operand) -> str:
        tile = self._take()
        self._call("Duplicate", tile, scalar.text)
        return tile

    def _call(self, function: str, target: str, *sources: str, count: str = "count") -> None:
        written = {target, *_ALSO_WRITES.get(function, ()), *(["scratch"] if "scratch" in sources else [])}
        if written & self._read or (written | set(sources)) & self._written:
            self._barrier()
        self._read.update(sources)
        self._written |= written
        self.lines.append(f"{function}({', '.join([target, *sources, count])});")

    def _take(self) -> str:
        if not self._free:
            self.temporaries.append(f"t{len(self.temporaries)}")
            return self.temporaries[-1]
        return self._free.pop(0)

    def _release(self, tiles: list[str]) -> None:
        self._free = sorted({*self._free, *(tile for tile in tiles if tile in self.temporaries)})


def _enclosed(text: str) -> str:
    return f"({text})" if " " in text or text.startswith("-") else text
