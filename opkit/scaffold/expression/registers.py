"""A program as Reg calls on one register of each tensor."""

from __future__ import annotations

from collections.abc import Sequence

from opkit.scaffold.expression.instructions import Emitter
from opkit.scaffold.expression.program import FormulaProgram


class RegisterEmitter(Emitter):
    """A tile is a register here, and calls on registers need no barrier."""

    def __init__(self, program: FormulaProgram, tensors: Sequence[str], integers: bool) -> None:
        super().__init__(program, integers=integers, lacks=lambda _: False)
        self.scalars: list[str] = []
        """Statements that go before the loop."""
        self._tensors = tensors

    @property
    def registers(self) -> list[str]:
        return [*self._tensors, *self.temporaries]

    def _declare(self, value: str) -> str:
        name = f"scalar{len(self.scalars)}"
        self.scalars.append(f"const Wide {name} = {value};")
        return name

    def _barrier(self) -> None:
        pass

    def _call(self, function: str, target: str, *sources: str, count: str = "") -> None:
        # A vector function does no arithmetic on scalar floats.
        sources = tuple(self._declare(text) if _is_computed(text) else text for text in sources)
        if function == "Compare":
            line = f"Compare<Wide, {sources[2]}>(holds, {sources[0]}, {sources[1]}, mask)"
        elif function == "Select":
            line = f"Select({target}, {sources[1]}, {sources[2]}, holds)"
        else:
            line = f"{function}({', '.join([target, *sources])}, mask)"
        self.lines.append(f"Reg::{line};")


def _is_computed(text: str) -> bool:
    return " " in text or ("-" in text and ("Attr" in text or "scalar" in text))
