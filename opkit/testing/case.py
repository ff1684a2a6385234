"""Test cases for an operator: every declared dtype on awkward shapes, compared with a reference."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from opkit.api.loading import LoadedOperator, load
from opkit.call.binding import Array, Call, Shape, bind, numpy_dtype
from opkit.call.findings import OperatorError
from opkit.call.observing import observers, require_no_warnings
from opkit.call.settings import Settings
from opkit.model.definition import Port, Signature
from opkit.model.diagnostics import Severity
from opkit.model.dtypes import DTYPE_ALIASES, DTYPES
from opkit.model.errors import UsageError, did_you_mean
from opkit.model.picking import with_name
from opkit.model.units import default_unit
from opkit.read.project import project_of
from opkit.testing.comparison import assert_close
from opkit.testing.references import Reference, evaluate

AWKWARD_SHAPES: tuple[Shape, ...] = ((0,), (1,), (8, 256), (1003,), (37, 129), (3, 400_001))
"""Empty; one element; aligned; ragged twice; and so much more than UB holds that each of 48 cores loops."""

_MANY_ROWS, _FEW_CORES = (4801, 129), 2
"""Each core then gets thousands of rows, and in any dtype more than UB holds, so it reuses every buffer."""

CaseShape = Shape | Mapping[str, Shape]

_NAMES_A_DTYPE = re.compile(r"(?i)(d|dst_?|out\w*|^[yz]_?)type|^to$")


@dataclass(frozen=True)
class Values:
    """How to make an input. Without `low` and `high`: -4 to 4, or 0 to 8 for an unsigned dtype."""

    low: float | None = None
    high: float | None = None
    shape: Shape | Callable[[Shape], Shape] | None = None
    """Its own shape, or a function of the case's."""
    choices: Sequence[float] | None = None
    count: int = 3
    """The tensors of a dynamic input."""

    def __call__(self, rng: np.random.Generator, shape: Shape, dtype: np.dtype[Any]) -> Array:
        shape = self.shape(shape) if callable(self.shape) else shape if self.shape is None else self.shape
        if self.choices is not None:
            return np.asarray(rng.choice(self.choices, shape)).astype(dtype)
        if dtype.kind == "b":
            return np.asarray(rng.random(shape) < 0.5)
        low = self.low if self.low is not None else 0 if dtype.kind == "u" else -4
        high = self.high if self.high is not None else 8 if dtype.kind == "u" else 4
        if dtype.kind in "iu":
            bounds = (
                max(int(np.ceil(low)), np.iinfo(dtype).min),
                min(int(np.floor(high)), np.iinfo(dtype).max),
            )
            return np.asarray(rng.integers(*bounds, shape, dtype, endpoint=True))
        imaginary = 1j * rng.uniform(low, high, shape) if dtype.kind == "c" else 0
        return np.asarray(rng.uniform(low, high, shape) + imaginary).astype(dtype)


Maker = tuple[float, float] | Callable[[np.random.Generator, Shape, np.dtype[Any]], Any]


@dataclass(frozen=True)
class Case:
    operator: LoadedOperator = field(repr=False)
    signature: Signature = field(repr=False)
    row: int
    shape: CaseShape
    attrs: Mapping[str, Any]
    absent: tuple[str, ...]
    """The optional inputs that are left out."""
    makers: Mapping[str, Maker] = field(repr=False)
    seed: int
    has_twins: bool = False
    """Whether other rows have the same input dtypes, so that the call has to choose its outputs' dtypes."""
    cores: int = 0
    """The most vector cores that tiling is told of. 0 for all."""
    huge_shapes: Severity | None = None
    """If `check` also grows this case to huge shapes, the severity of what it finds."""

    def __str__(self) -> str:
        shapes = self.shape.values() if isinstance(self.shape, Mapping) else [self.shape]
        parts = [
            "+".join(
                dict.fromkeys(port.dtypes[self.row] for port in self.signature.inputs or self.signature.ports)
            ),
            *(
                ["to", "+".join(port.dtypes[self.row] for port in self.signature.outputs)]
                if self.has_twins
                else []
            ),
            "+".join("x".join(map(str, shape)) or "scalar" for shape in shapes),
            *(f"{name}={value}" for name, value in self.attrs.items()),
            *(f"no_{name}" for name in self.absent),
            *([f"{self.cores}_cores"] if self.cores else []),
        ]
        return "-".join(parts).replace(" ", "")

    def __repr__(self) -> str:
        return f"<{self.signature.op_type} {self}>"

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the first input."""
        return numpy_dtype(self.signature.ports[0].dtypes[self.row])

    @cached_property
    def inputs(self) -> tuple[Any, ...]:
        rng = np.random.default_rng(self.seed)
        return tuple(self._make(port, rng) for port in self.signature.inputs)

    def run(self, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return self.operator.run(self.call(**keywords))

    def call(self, **keywords: Any) -> Call:
        call = replace(
            bind(self.operator.signature, self.inputs, {**self.attrs, **keywords}), cores=self.cores
        )
        if self.has_twins and self.row in call.rows:
            return replace(call, rows=(self.row,), is_for_its_row=True)
        return call

    def check(
        self,
        reference: Reference,
        *,
        rtol: float | None = None,
        atol: float | None = None,
        tensors: bool = False,
    ) -> None:
        """Compares every output with the reference: a function, or an expression such as `np.abs(x)`.

        `tensors` is for a PyTorch reference that never names PyTorch, such as `lambda x: x.relu()`.
        """
        __tracebackhide__ = True
        try:
            call = self.call()
            result = self.operator.run(call)
            expected = evaluate(reference, self.signature, self.inputs, self.attrs, tensors)
            self.compare(result, expected, rtol, atol)
            calls = [self.operator.last_call]
            if calls[0].has_deterministic_mode:
                with _in_deterministic_mode():
                    self.compare(self.operator.run(replace(call, deterministic=True)), expected, rtol, atol)
                calls.append(self.operator.last_call)
            if self.huge_shapes:
                self.operator.try_huge_shapes(call, self.huge_shapes)
                calls.append(self.operator.last_call)
                self.operator.last_call = calls[0]
            if not observers:
                # Under pytest, the plugin does this for every call of the test.
                require_no_warnings(calls)
        finally:
            # pytest keeps every case until the session ends.
            self.__dict__.pop("inputs", None)

    def compare(
        self, result: Any, expected: Any, rtol: float | None = None, atol: float | None = None
    ) -> None:
        __tracebackhide__ = True
        ports = self.signature.outputs
        if len(ports) == 1:
            result, expected = (result,), (expected,)
        if not isinstance(expected, (tuple, list)) or len(expected) != len(ports):
            raise AssertionError(
                f"the reference must return a tuple of {', '.join(port.name for port in ports)}"
            )
        if all(wanted is None for wanted in expected):
            raise AssertionError("the reference returned None, so nothing was compared")
        named = {
            port.name: value
            for port, value in zip(self.signature.inputs, self.inputs, strict=True)
            if isinstance(value, np.ndarray)
        }
        for port, got, wanted in zip(ports, result, expected, strict=True):
            for name, array, other in tensor_pairs(port, got, wanted):
                assert_close(array, other, rtol=rtol, atol=atol, name=name, inputs=named)

    def _make(self, port: Port, rng: np.random.Generator) -> Any:
        if port.name in self.absent:
            return None
        maker = self.makers.get(port.name, Values())
        make = maker if callable(maker) else Values(*maker)
        shape = self.shape
        if isinstance(shape, Mapping):
            shape = shape.get(port.name, next(iter(shape.values())))
        dtype = numpy_dtype(port.dtypes[self.row])
        shape = (1,) if port.scalar == "scalar" else tuple(shape)
        if port.param_type != "dynamic":
            return np.asarray(make(rng, shape, dtype), dtype)
        first = make(rng, shape, dtype)
        count = make.count if isinstance(make, Values) else Values.count
        arrays = (
            first
            if isinstance(first, list)
            else [first, *(make(rng, shape, dtype) for _ in range(count - 1))]
        )
        return [np.asarray(array, dtype) for array in arrays]


@contextmanager
def _in_deterministic_mode() -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"in deterministic mode, {error}") from None
    except OperatorError as error:
        raise OperatorError("the call fails in deterministic mode", error.findings, error.hint) from None


def tensor_pairs(port: Port, got: Any, wanted: Any) -> Iterator[tuple[str, Array, Any]]:
    __tracebackhide__ = True
    if wanted is None:
        return
    if got is None:
        raise AssertionError(f"the operator left out {port.name}")
    if port.param_type != "dynamic":
        yield port.name, got, wanted
    elif len(got) != len(wanted):
        raise AssertionError(f"{port.name} has {len(got)} tensors, and the reference has {len(wanted)}")
    else:
        yield from (
            (f"{port.name}[{index}]", *pair) for index, pair in enumerate(zip(got, wanted, strict=True))
        )


def operator(
    path: str | os.PathLike[str],
    op: str | None = None,
    compute_unit: str | None = None,
    project: str | os.PathLike[str] | None = None,
) -> LoadedOperator:
    """The operator whose folder holds `path`, with the unit and options of the running `opkit test`."""
    settings = Settings.from_environment()
    settings = replace(settings, project=os.path.abspath(project)) if project else settings
    return _shared_operator(Path(os.path.abspath(path)), op or "", compute_unit, settings)


@cache
def _shared_operator(path: Path, op: str, unit: str | None, settings: Settings) -> LoadedOperator:
    project = project_of(path, Path(settings.project) if settings.project else None)
    found = [item for folder in project.folders_under(path) for item in project.read(folder).operators]
    name = op or path.stem.removeprefix("test_")
    named = with_name(name, found) if name else []
    default = default_unit([declared for item in named or found for declared in item.definition.units])
    return load(
        path,
        unit or settings.compute_unit or default,
        op=named[0].op_type if named else op,
        project=project.root,
    )


def cases(
    path: str | os.PathLike[str],
    *,
    shapes: Sequence[CaseShape] = AWKWARD_SHAPES,
    inputs: Mapping[str, Maker] | None = None,
    attrs: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    dtypes: Sequence[str] | None = None,
    op: str | None = None,
    compute_unit: str | None = None,
    seed: int = 0,
    project: str | os.PathLike[str] | None = None,
) -> list[Case]:
    """A case for each dtype combination, shape and set of attributes, and one with no optional inputs."""
    loaded = operator(path, op, compute_unit, project)
    signature = loaded.signature
    names = [port.name for port in signature.inputs]
    for name in itertools.chain(inputs or (), *(shape for shape in shapes if isinstance(shape, Mapping))):
        if name not in names:
            raise UsageError(f"{signature.op_type} has no input {name!r}", did_you_mean(name, names))
    attribute_sets = [attrs] if isinstance(attrs, Mapping) else attrs or [{}]
    optional = tuple(port.name for port in signature.inputs if port.param_type == "optional")
    variations = [_Variation(shape, values) for shape in shapes for values in attribute_sets]
    if optional and variations:
        # Late shapes are the ragged ones, and the very last is the slow one.
        variations.append(_Variation(shapes[max(len(shapes) - 2, 0)], attribute_sets[0], optional))
    # Other shapes may be all that the operator is meant for.
    takes_any_size = AWKWARD_SHAPES[-1] in shapes
    if takes_any_size and not loaded.is_aicpu:
        variations.append(_Variation(_MANY_ROWS, attribute_sets[0], cores=_FEW_CORES))
    grown = next((item for item in variations if _size_of(item.shape) > 1), None)
    severity = Severity.WARNING if takes_any_size else Severity.NOTE
    found = [
        Case(
            loaded,
            signature,
            row,
            item.shape,
            item.attrs,
            item.absent,
            inputs or {},
            seed,
            has_twins=len(twins) > 1,
            cores=item.cores,
            huge_shapes=severity if item is grown else None,
        )
        for twins in _rows(loaded, signature, dtypes)
        for row in twins
        for item in variations
    ]
    if not found:
        declared = ", ".join(dict.fromkeys(signature.ports[0].dtypes))
        raise UsageError(
            f"no case of {signature.op_type} is left to test", f"Its first input can be {declared}."
        )
    return found


class _Variation(NamedTuple):
    shape: CaseShape
    attrs: Mapping[str, Any]
    absent: tuple[str, ...] = ()
    cores: int = 0


def _size_of(shape: CaseShape) -> int:
    return max(map(math.prod, shape.values()), default=0) if isinstance(shape, Mapping) else math.prod(shape)


def _rows(loaded: LoadedOperator, signature: Signature, dtypes: Sequence[str] | None) -> list[list[int]]:
    """For each combination of input dtypes that NumPy can hold, a row for each one of its outputs."""
    wanted = dtypes and [DTYPE_ALIASES.get(name, name) for name in dtypes]
    # A call that chose other outputs than such an attribute says would be a wrong one.
    is_chosen = any(_NAMES_A_DTYPE.search(item.name) for item in signature.attributes)
    rows: dict[tuple[str, ...], dict[str, int]] = {}
    for row in range(signature.row_count):
        in_numpy = all(
            port.dtypes[row] in DTYPES and DTYPES[port.dtypes[row]].numpy for port in signature.ports
        )
        if in_numpy and (not wanted or signature.ports[0].dtypes[row] in wanted):
            twins = rows.setdefault(tuple(port.dtypes[row] for port in signature.inputs), {})
            twins.setdefault("" if is_chosen else loaded.row_name(signature, row), row)
    return [list(twins.values()) for twins in rows.values()]
