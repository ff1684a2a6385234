"""Asks derived inference for the outputs of one call. A worker runs it, and Python does the algebra."""

from __future__ import annotations

import operator
import re
import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from opkit.call.findings import CallError
from opkit.call.settings import Settings
from opkit.cpu.compile import protocol
from opkit.cpu.inference.building import DEFINITION, Derived
from opkit.cpu.inference.refusals import NOT_DERIVED
from opkit.cpu.run.worker import Reply, run_worker
from opkit.model.definition import Attribute, Port
from opkit.model.diagnostics import NOWHERE, Diagnostic, Location
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.model.limits import MAX_SIZE_STEPS

_QUESTION, _ANSWER = struct.Struct("=5q"), struct.Struct("=2q")
_DTYPE_NAMES = {dtype.code: dtype.name for dtype in DTYPES.values()}
_MOST_DIMENSIONS = 25


class TensorFacts(NamedTuple):
    dtype: str
    shape: Sequence[Any]
    """Of integers and symbols."""


class Algebra(NamedTuple):
    """What symbols cannot do through Python's operators."""

    smaller: Callable[[Any, Any], Any] = min
    larger: Callable[[Any, Any], Any] = max
    settled: Callable[[Any], Any] = lambda size: size
    """An integer if it can have only one value, else itself."""


class _Symbols:
    size = 0

    def __init__(self, algebra: Algebra) -> None:
        self.values: list[Any] = []
        self.is_exhausted = False
        self._settled = algebra.settled
        # In the order of `Step` in native/inference/size.h.
        self._steps = (
            *(operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod),
            *(algebra.smaller, algebra.larger, lambda a, b: int(bool(a == b)), lambda a, b: int(bool(a < b))),
        )

    def term(self, size: Any) -> tuple[int, int]:
        size = self._settled(size)
        if isinstance(size, int):
            return size, 0
        self.values.append(size)
        return 0, len(self.values)

    def value(self, number: int, symbol: int) -> Any:
        return self.values[symbol - 1] if symbol else number

    def serve(self, worker: socket.socket) -> None:
        for _ in range(MAX_SIZE_STEPS):
            question = worker.recv(_QUESTION.size, socket.MSG_WAITALL)
            if not question:
                return
            step, *terms = _QUESTION.unpack(question)
            answer = self._steps[step](self.value(*terms[:2]), self.value(*terms[2:]))
            worker.sendall(_ANSWER.pack(*self.term(answer)))
        self.is_exhausted = True


def ask(
    derived: Derived, values: Sequence[Any], settings: Settings, algebra: Algebra | None = None
) -> list[list[TensorFacts]]:
    """The tensors of each output.

    `values` are those of the inputs, the attributes and the outputs: None, a list of `TensorFacts`, a string,
    a number, or a list of numbers or of such lists.
    """
    symbols = _Symbols(algebra or Algebra())
    request: list[protocol.Field] = [str(derived.library.path), DEFINITION, len(values)]
    signature = derived.subject.signature
    parameters: tuple[Port | Attribute, ...] = (*signature.inputs, *signature.attributes, *signature.outputs)
    fields = [field for pair in zip(parameters, values, strict=True) for field in _argument(*pair, symbols)]
    reply = run_worker(derived.library, [*request, *fields], symbols, settings)
    _require_answer(derived, reply, symbols)
    outputs: list[list[TensorFacts]] = [[] for _ in derived.subject.signature.outputs]
    for record in reply.all("tensor"):
        shape = tuple(map(symbols.value, record["numbers"], record["symbols"]))
        outputs[record["output"]].append(TensorFacts(_DTYPE_NAMES.get(record["dtype"], "undefined"), shape))
    return outputs


def _argument(parameter: Port | Attribute, value: Any, symbols: _Symbols) -> Iterator[protocol.Field]:
    items = (
        []
        if value is None or isinstance(value, str)
        else value
        if isinstance(value, (list, tuple))
        else [value]
    )
    tensors = [item for item in items if isinstance(item, TensorFacts)]
    yield len(tensors)
    for dtype, shape in tensors:
        if len(shape) > _MOST_DIMENSIONS:
            raise CallError(f"a tensor has more than {_MOST_DIMENSIONS} dimensions")
        yield from (DTYPES[dtype].code, FORMATS["ND"], len(shape))
        yield from (part for size in shape for part in symbols.term(size))
    rows = [item for item in items if type(item) in (list, tuple)]
    numbers = [] if tensors else [number for row in rows for number in row] if rows else items
    kind = "f" if any(isinstance(number, float) for number in numbers) else "i"
    kind = "b" if numbers and all(isinstance(number, bool) for number in numbers) else kind
    is_on_host = isinstance(parameter, Attribute) or parameter.is_on_host
    yield ord(kind) if is_on_host and value is not None and not tensors else 0
    yield [] if kind == "f" else numbers
    yield struct.pack(f"={len(numbers)}d", *numbers) if kind == "f" else b""
    yield from ([len(row) for row in rows], value if isinstance(value, str) else "")


def _require_answer(derived: Derived, reply: Reply, symbols: _Symbols) -> None:
    subject = derived.subject
    registered = next((item.location for item in derived.extracted.registrations.values()), NOWHERE)
    rule = next((item.location for item in subject.settings.shapes.values()), subject.signature.location)
    otherwise = rule if registered == NOWHERE else registered
    if symbols.is_exhausted:
        raise subject.refusal(
            otherwise, f"it takes more than the limit of {MAX_SIZE_STEPS} steps on symbolic sizes"
        )
    for finding in reply.findings:
        location = _place(reply, finding, otherwise)
        if finding.rule == NOT_DERIVED:
            raise subject.refusal(location, finding.message)
        raise CallError(f"{location}: the inference of {subject.signature.op_type} fails: {finding.message}")
    if refusal := reply.first("refusal"):
        message = re.sub(
            r"<size (\d+)>", lambda found: str(symbols.value(0, int(found[1]))), refusal["message"]
        )
        location = reply.library.locate(refusal)
        if not refusal["is_of_the_call"]:
            raise subject.refusal(otherwise if location == NOWHERE else location, message)
        place = "" if location == NOWHERE else f"{location}: "
        raise CallError(f"{place}{subject.signature.op_type} refuses this call: {message}")


def _place(reply: Reply, finding: Diagnostic, otherwise: Location) -> Location:
    record = reply.first("finding")
    frames = reply.library.frames(record["frames"]) if record else []
    places = [frame.location for frame in frames if frame.location.path.is_absolute()]
    return next((place for place in (finding.location, *places) if place != NOWHERE), otherwise)
