"""Running an operator's host code for one call: dtypes, shapes and tiling."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from opkit.call.binding import Call, Shape
from opkit.call.findings import OperatorError
from opkit.call.fractals import matrix_shape
from opkit.call.settings import Settings
from opkit.cpu.compile import protocol
from opkit.cpu.run.arena import Arena, is_phantom
from opkit.cpu.run.attributes import attribute_fields
from opkit.cpu.run.library import Library
from opkit.cpu.run.output_rules import RuledOutputs
from opkit.cpu.run.worker import Reply, run_worker
from opkit.model.definition import Port
from opkit.model.diagnostics import Diagnostic, Location, Severity, unplaced
from opkit.model.dtypes import DTYPES
from opkit.model.errors import UntestedRowError
from opkit.model.formats import FORMATS
from opkit.model.limits import MAX_SHAPE_ELEMENTS
from opkit.model.units import ComputeUnit

Shapes = tuple[tuple[Shape, ...], ...]
"""For each output, the shapes of its tensors."""

_DTYPE_NAMES = {dtype.code: dtype.name for dtype in DTYPES.values()}
_MOST_BLOCKS = 65535
_GIVE_OUT = "out= gives the output shapes, as the caller of an aclnn function does."


class Tiling(NamedTuple):
    key: int
    blocks: int
    workspace: int
    """Bytes, with the system's part."""
    data: bytes
    has_own_cores: bool
    reads_mode: bool
    """Whether it asked for the deterministic mode."""
    imitates_matmul_tiling: bool
    """Whether opkit's `matmul_tiling` answered, whose numbers need not be CANN's."""
    decided_at: Location
    """The tiling function's registration."""
    huge_size_at: Location | None
    """The first line that was given a size past 2^31."""

    def error(self, rule: str, message: str) -> Diagnostic:
        return Diagnostic(rule, Severity.ERROR, self.decided_at, message)


class _Described(NamedTuple):
    shape: Shape
    number: int
    """In the arena, or -1."""
    matrix: Shape | None = None
    """The origin shape of a tensor in the format NZ."""


@dataclass
class HostRun:
    library: Library
    unit: ComputeUnit
    call: Call
    arena: Arena
    numbers: Sequence[Sequence[int]]
    """Of the inputs' tensors in the arena."""
    settings: Settings
    has_generated_api: bool = True
    findings: list[Diagnostic] = field(default_factory=list)
    ruled: RuledOutputs = field(default_factory=RuledOutputs)

    def choose_row(self) -> int:
        """The row whose outputs are those of `InferDataType`. aclnn never calls that, so it only warns."""
        call, outputs = self.call, self.call.signature.outputs
        reply = self._run("dtypes", call.rows[0], self._placeholders())
        codes = iter(record["code"] for record in reply.all("dtype"))
        inferred = [
            [_DTYPE_NAMES.get(code) for _, code in zip(port, codes, strict=False)]
            for port in self._placeholders()
        ]
        pairs = [(port, dtype) for port, dtypes in zip(outputs, inferred, strict=True) for dtype in dtypes]
        for port, dtype in pairs:
            if port.name in self.ruled.dtypes and (function := reply.first("InferDataType")):
                self.findings += self.ruled.disagreement(
                    "dtypes", port.name, dtype, self.library.locate(function)
                )
        if not call.is_for_its_row:
            pairs = [(port, self.ruled.dtypes.get(port.name, dtype)) for port, dtype in pairs]
        for row in call.rows:
            if all(port.dtypes[row] == dtype for port, dtype in pairs):
                return row
        port, dtype = next(pair for pair in pairs if pair[0].dtypes[call.rows[0]] != pair[1])
        if call.is_for_its_row and reply.first("attributes read"):
            raise UntestedRowError(f"with these attributes, InferDataType makes {port.name} {dtype}")
        has_arrays = any(item.array is not None for given in call.outputs for item in given or ())
        if not has_arrays and not call.is_for_its_row:
            message = (
                f"InferDataType makes {port.name} {dtype}; the definition says {port.dtypes[call.rows[0]]}"
            )
            self.findings.append(self._at(reply, "InferDataType", "infer-dtype", message, Severity.WARNING))
        return call.rows[0]

    def infer_shapes(self, row: int) -> Shapes:
        call = self.call
        if all(given is not None for given in call.outputs):
            return self._placeholders()
        reply = self._run("shapes", row, self._placeholders())
        self._require_success(reply, "InferShape")
        records = iter(reply.all("shape"))
        shapes = []
        for port, given, tensors in zip(
            call.signature.outputs, call.outputs, self._placeholders(), strict=True
        ):
            inferred = [record for _, record in zip(tensors, records, strict=False)]
            shapes.append(tensors if given is not None else self._shapes_of(port, inferred, reply))
        return tuple(shapes)

    def tile(self, row: int, shapes: Shapes) -> Tiling:
        reply = self._run("tiling", row, shapes)
        for step in ("TilingParse", "tiling"):
            self._require_success(reply, step)
        decision = reply.first("decision")
        if decision is None:
            hint = "Register one with IMPL_OP_OPTILING, or with SetTiling in the definition."
            raise OperatorError(f"{self.call.signature.op_type} has no tiling function", self.findings, hint)
        if not 0 < decision["blocks"] <= _MOST_BLOCKS:
            message = f"tiling asks for {decision['blocks']} blocks; a launch has 1 to {_MOST_BLOCKS}"
            raise self.failure(self._at(reply, "tiling", "block-count", message))
        huge = reply.first("huge size")
        return Tiling(
            decision["key"] % 2**64,
            decision["blocks"],
            (decision["workspaces"] or [0])[0] % 2**64,
            bytes.fromhex(decision["data"]),
            decision["schedule_mode"] == 1,
            reply.first("mode read") is not None,
            bool(decision["own_matmul_tiling"]),
            self.library.locate(reply.all("tiling")[0]),
            self.library.locate(huge) if huge else None,
        )

    def failure(self, *findings: Diagnostic, hint: str = "") -> OperatorError:
        return OperatorError(f"{self.call.signature.op_type} failed", [*self.findings, *findings], hint)

    def _shapes_of(self, port: Port, inferred: Sequence[protocol.Record], reply: Reply) -> tuple[Shape, ...]:
        shapes = tuple(tuple(record["dims"]) for record in inferred)
        is_set = reply.first("InferShape") and not any(record["unset"] for record in inferred)
        if port.name in self.ruled.shapes:
            if is_set and all(size >= 0 for shape in shapes for size in shape):
                function = self.library.locate(reply.all("InferShape")[0])
                self.findings += self.ruled.disagreement("shapes", port.name, shapes, function)
            return self.ruled.shapes[port.name]
        if is_set and not port.shape_depends_on_compute and (axis := _first_unset_axis(inferred)) is not None:
            message = (
                f"InferShape gives {port.name} {len(shapes[0])} dimensions, and leaves dimension {axis} unset"
            )
            raise self.failure(self._at(reply, "InferShape", "infer-shape", message), hint=_GIVE_OUT)
        if is_set and all(
            min(shape, default=0) >= 0 and math.prod(shape) <= MAX_SHAPE_ELEMENTS for shape in shapes
        ):
            return shapes
        inputs = {
            item.name: arrays
            for item, arrays in zip(self.call.signature.inputs, self.call.inputs, strict=True)
        }
        if (port.shape_follows or port.name) in inputs:
            return tuple(array.shape for array in inputs[port.shape_follows or port.name])
        if not reply.first("InferShape") or (is_set and port.shape_depends_on_compute):
            return self._shapes_like_inputs(port)
        if is_set:
            message = f"InferShape gives {port.name} the shape {list(shapes[0])}, which no tensor can have"
        elif port.param_type == "optional":
            return ()
        else:
            message = f"InferShape leaves the shape of {port.name} unset"
        raise self.failure(self._at(reply, "InferShape", "infer-shape", message), hint=_GIVE_OUT)

    def _shapes_like_inputs(self, port: Port) -> tuple[Shape, ...]:
        """Operators that are only called through aclnn often have no inference, and most are elementwise.

        If one is not, its kernel writes too much or too little, which is an error. The exception is one
        that rearranges its input, so a signature that could say how gets no shape from here.
        """
        signature = self.call.signature
        if port.param_type == "dynamic":
            candidates = {tuple(array.shape for array in self._first_list())}
        else:
            arrays = [array for arrays in self.call.inputs for array in arrays]
            candidates = {
                (array.shape,) for array in [array for array in arrays if array.size != 1] or arrays[:1]
            }
        rearranges = any(item.value_depend for item in signature.inputs)
        rearranges |= any(item.type == "listInt" for item in signature.attributes)
        if port.shape_depends_on_compute and candidates:
            return max(candidates, key=lambda shapes: sum(map(math.prod, shapes)))
        if len(candidates) != 1 or rearranges:
            message = f"there is no InferShape to give the shape of {port.name}"
            raise self.failure(unplaced("infer-shape", Severity.ERROR, message), hint=_GIVE_OUT)
        message = f"there is no InferShape, so {port.name} gets the shape of the inputs"
        self.findings.append(unplaced("infer-shape", Severity.NOTE, message))
        return candidates.pop()

    def _first_list(self) -> Sequence[Any]:
        pairs = zip(self.call.signature.inputs, self.call.inputs, strict=True)
        return next((arrays for port, arrays in pairs if port.param_type == "dynamic"), [np.empty(())])

    def _placeholders(self) -> Shapes:
        """The shapes that `out=` gives, and a scalar for every other tensor that the outputs will have."""
        return tuple(
            ((),) * (len(self._first_list()) if port.param_type == "dynamic" else 1)
            if given is None
            else tuple(item.shape for item in given)
            for port, given in zip(self.call.signature.outputs, self.call.outputs, strict=True)
        )

    def _run(self, step: str, row: int, shapes: Shapes) -> Reply:
        signature = self.call.signature
        request = protocol.host_request(self.unit, str(self.library.path), step, signature.op_type)
        request += [self.has_generated_api, self.call.deterministic]
        keeps_slots = self.has_generated_api and step == "tiling"
        inputs = [
            [
                _Described(array.shape, -1 if is_phantom(array) else number, matrix_shape(array))
                for array, number in zip(arrays, numbers, strict=True)
            ]
            for arrays, numbers in zip(self.call.inputs, self.numbers, strict=True)
        ]
        request += _ports(signature.inputs, row, inputs, keeps_slots, self.call.formats)
        outputs = [
            [_Described(item.shape, -1, matrix_shape(item.array)) for item in given]
            if given
            else [_Described(shape, -1) for shape in tensors]
            for tensors, given in zip(shapes, self.call.outputs, strict=True)
        ]
        request += _ports(signature.outputs, row, outputs, keeps_slots, self.call.formats)
        request += attribute_fields(self.call)
        reply = run_worker(self.library, request, self.arena, self.settings)
        self.findings += [finding for finding in reply.findings if finding not in self.findings]
        if any(finding.severity is Severity.ERROR for finding in reply.findings):
            raise self.failure()
        return reply

    def _require_success(self, reply: Reply, step: str) -> None:
        record = reply.first(step)
        if record and record["status"]:
            logged = [
                Diagnostic("host-log", Severity.ERROR, self.library.locate(log), log["message"])
                for log in reply.all("log")
            ]
            raise self.failure(
                *logged, self._at(reply, step, "host-status", f"the {step} function refused this call")
            )

    def _at(
        self, reply: Reply, step: str, rule: str, message: str, severity: Severity = Severity.ERROR
    ) -> Diagnostic:
        record = reply.all(step)[0]
        return Diagnostic(rule, severity, self.library.locate(record), message)


def _first_unset_axis(shapes: Sequence[protocol.Record]) -> int | None:
    unset = (
        axis
        for shape in shapes
        for axis, size in enumerate(shape["dims"])
        if not size and not shape["given"] >> axis & 1
    )
    return next(unset, None)


def _ports(
    ports: Sequence[Port],
    row: int,
    tensors: Sequence[Sequence[_Described]],
    keeps_slots: bool,
    formats: Mapping[str, str],
) -> Iterator[protocol.Field]:
    yield len(ports)
    for port, own in zip(ports, tensors, strict=True):
        count = -1 if keeps_slots and not own and port.param_type == "optional" else len(own)
        yield from (port.name, port.is_on_host, count)
        layout = formats.get(port.name, "ND") if port.formats[row] == "ND" else port.formats[row]
        for shape, number, matrix in own:
            origin = (FORMATS["ND"], matrix) if matrix else (FORMATS[layout], shape)
            yield from (DTYPES[port.dtypes[row]].code, *origin, FORMATS[layout], shape, number)
