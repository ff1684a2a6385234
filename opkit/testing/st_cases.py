"""A row of a system test as a call, checked against the operator's golden script."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from opkit.api.loading import LoadedOperator
from opkit.call.binding import Array, Call, bind, given_outputs, numpy_dtype
from opkit.call.tensors import as_arrays
from opkit.model.definition import Port
from opkit.model.dtypes import DTYPE_ALIASES
from opkit.model.errors import ReadError
from opkit.model.formats import FORMATS
from opkit.testing.case import Values, tensor_pairs
from opkit.testing.case import operator as load_operator
from opkit.testing.comparison import Leeway, assert_close, is_exact
from opkit.testing.golden import load_golden
from opkit.testing.st_rows import Row, rows_of

_DEFAULT_RANGE = (-2, 2)
_MOST_REPEATS = 2048
"""Of a value that a range names after its two bounds."""


@dataclass(frozen=True)
class RowCase:
    operator: LoadedOperator = field(repr=False)
    folder: Path
    unit: str
    row: Row

    def __str__(self) -> str:
        return self.row.name

    @property
    def elements(self) -> int:
        shapes = (*self.row.shapes("input"), *self.row.shapes("output"))
        return sum(math.prod(shape) for item in shapes for shape in _shapes_in(item))

    def check(self) -> None:
        __tracebackhide__ = True
        signature = self.operator.signature
        golden = load_golden(self.folder, self.row.cells["op_name"])
        given = dict(self.row.value("attributes", {}))
        seed = zlib.crc32(self.row.name.encode())
        rng = np.random.default_rng(seed)
        inputs = [
            self._input(rng, index, port, given.pop(port.name, None))
            for index, port in enumerate(signature.inputs)
        ]
        keywords = {**self._facts(), **given}
        # Scripts draw from NumPy's global generator.
        np.random.seed(seed)
        with np.errstate(all="ignore"):
            if golden.mend_inputs:
                inputs = _mended(inputs, as_arrays(golden.mend_inputs(*inputs, **keywords)))
            attributes = {
                item.name: given[item.name]
                for item in signature.attributes
                if given.get(item.name) is not None
            }
            # Kernels and scripts both change inputs in place.
            result = self.operator.run(self._call(deepcopy(inputs), attributes))
            expected = as_arrays(golden.expect(*deepcopy(inputs), **keywords))
        self._compare(result if len(signature.outputs) > 1 else (result,), expected, inputs)

    def _input(self, rng: np.random.Generator, index: int, port: Port, constant: Any) -> Any:
        """A row gives the values of an input that the host reads as an attribute of its name."""
        shapes = self.row.shapes("input")
        if index >= len(shapes) or shapes[index] is None:
            if constant is None:
                return None
            return np.atleast_1d(np.asarray(constant, numpy_dtype(port.dtypes[0])))
        dtypes, bounds = self.row.dtype("input", index), self._ranges(index)
        if constant is not None:
            values = np.asarray(constant).astype(
                numpy_dtype(dtypes if dtypes in port.dtypes else port.dtypes[0])
            )
            return (
                values.reshape(shapes[index])
                if values.size == math.prod(shapes[index])
                else values.reshape(-1)
            )
        arrays = [
            _random(rng, shape, _dtype_at(dtypes, place), _bounds_at(bounds, place))
            for place, shape in enumerate(_shapes_in(shapes[index]))
        ]
        return arrays if port.param_type == "dynamic" else arrays[0]

    def _ranges(self, index: int) -> Any:
        """Rows give one for each input, or one for each tensor of the lists too."""
        counts = [max(len(_shapes_in(item)), 1) for item in self.row.shapes("input")]
        ranges = self.row.value("input_data_ranges") or ()
        if len(counts) < len(ranges) == sum(counts):
            first = sum(counts[:index])
            return ranges[first : first + counts[index]]
        return self.row.item("input_data_ranges", index)

    def _facts(self) -> dict[str, Any]:
        """What scripts may find among their keywords."""
        facts = {
            f"{side}_{name}": self.row.value(f"{side}_{name}")
            or self.row.value(f"{side}_{name.removeprefix('ori_')}")
            for side in ("input", "output")
            for name in ("dtypes", "formats", "ori_formats", "shapes", "ori_shapes")
        }
        facts["input_dtypes"] = tuple(
            self.row.item("input_dtypes", index) for index in range(len(self.operator.signature.inputs))
        )
        chip = self.unit.capitalize()
        ranges = self.row.value("input_data_ranges")
        return {
            **facts,
            "input_ranges": ranges,
            "short_soc_version": chip,
            "full_soc_version": chip,
            "testcase_name": self.row.name,
        }

    def _call(self, inputs: Sequence[Any], attributes: Mapping[str, Any]) -> Call:
        signature = self.operator.signature
        outputs = [self._output(index, port, inputs) for index, port in enumerate(signature.outputs)]
        call = bind(signature, inputs, attributes)
        if not outputs:
            raise ReadError(self.row.location, f"{signature.op_type} has no output to compare")
        call = replace(call, outputs=given_outputs(signature, outputs if len(outputs) > 1 else outputs[0]))
        wanted = [_dtype_at(self.row.dtype("output", index), 0) for index in range(len(outputs))]
        rows = [
            row
            for row in call.rows
            if all(
                name in (None, port.dtypes[row]) for name, port in zip(wanted, signature.outputs, strict=True)
            )
        ]
        if not rows:
            raise ReadError(
                self.row.location, f"{signature.op_type} has no kernel that gives {wanted} for these inputs"
            )
        formats = [self.row.item("input_formats", index) for index in range(len(inputs))]
        best = max(
            rows,
            key=lambda row: [
                port.formats[row] == name for port, name in zip(signature.inputs, formats, strict=True)
            ],
        )
        return replace(call, rows=(best,), is_for_its_row=True, formats=self._formats())

    def _formats(self) -> dict[str, str]:
        signature = self.operator.signature
        named = {
            port.name: self.row.item(f"{side}_formats", index)
            for side, ports in (("output", signature.outputs), ("input", signature.inputs))
            for index, port in enumerate(ports)
        }
        return {
            name: layout for name, layout in named.items() if isinstance(layout, str) and layout in FORMATS
        }

    def _output(self, index: int, port: Port, inputs: Sequence[Any]) -> Any:
        shapes, shared = self.row.shapes("output"), self.row.value("output_inplace_indexes") or ()
        is_input = any(item.name == port.name for item in self.operator.signature.inputs)
        if is_input or index >= len(shapes) or shapes[index] is None:
            return None
        if port.param_type == "dynamic":
            return [tuple(shape) for shape in _shapes_in(shapes[index])]
        source = inputs[shared[index]] if index < len(shared) and shared[index] is not None else None
        return source.copy() if isinstance(source, np.ndarray) else tuple(shapes[index])

    def _compare(self, results: Sequence[Any], expected: Any, inputs: Sequence[Any]) -> None:
        __tracebackhide__ = True
        signature = self.operator.signature
        is_one = not isinstance(expected, (tuple, list)) or (
            [port.param_type for port in signature.outputs] == ["dynamic"]
            and isinstance(expected[0], np.ndarray)
        )
        expected = (expected,) if is_one else expected
        if all(wanted is None for wanted in expected):
            raise AssertionError("the golden function returned nothing, so nothing was compared")
        named = {
            port.name: value
            for port, value in zip(signature.inputs, inputs, strict=True)
            if isinstance(value, np.ndarray)
        }
        is_rounded = not all(is_exact(array.dtype) for array in named.values())
        for index, (port, got, wanted) in enumerate(zip(signature.outputs, results, expected, strict=False)):
            rtol, share = (*np.ravel(self.row.item("precision_tolerances", index) or ()), None, None)[:2]
            leeway = Leeway(rtol or 0, self.row.item("absolute_precision", index) or 0, share or 0)
            for name, array, other in tensor_pairs(port, got, wanted):
                other = np.asarray(other)
                if is_exact(array.dtype):
                    leeway = Leeway(share=leeway.share if is_rounded else 0)
                # The test kit compares sizes, and not shapes.
                other = other.reshape(array.shape) if other.size == array.size else other
                assert_close(array, other, name=name, inputs=named, leeway=leeway)


def cases_in(path: str, op: str, unit: str) -> list[RowCase]:
    return list(row_cases(load_operator(path, op, unit), Path(path), unit))


def row_cases(operator: LoadedOperator, folder: Path, unit: str) -> Iterator[RowCase]:
    """A folder with several operators shares its rows out by `op_name`."""
    rows = rows_of(folder, unit)
    own_name = operator.signature.op_type.lower()
    own = [row for row in rows if row.cells["op_name"].replace("_", "").lower() == own_name]
    return (RowCase(operator, folder, unit, row) for row in own or rows)


def _shapes_in(item: Any) -> Sequence[Sequence[int]]:
    """An item is None, a shape, or the shapes of a list."""
    return () if item is None else item if item and isinstance(item[0], (tuple, list)) else [item]


def _dtype_at(dtypes: Any, place: int) -> Any:
    name = dtypes[min(place, len(dtypes) - 1)] if isinstance(dtypes, (tuple, list)) else dtypes
    return DTYPE_ALIASES.get(name, name)


def _bounds_at(bounds: Any, place: int) -> Sequence[Any]:
    if not isinstance(bounds, (tuple, list)):
        return (bounds, bounds)
    return (
        _bounds_at(bounds[min(place, len(bounds) - 1)], 0)
        if bounds and isinstance(bounds[0], (tuple, list))
        else bounds
    )


def _random(rng: np.random.Generator, shape: Sequence[int], name: str, bounds: Sequence[Any]) -> Array:
    """Values between two bounds. Further ones, and a bound that is not finite, are strewn among them."""
    dtype = numpy_dtype(name)
    given = [*bounds, *bounds[-1:], None, None][:2]
    low, high = (
        usual if bound is None else _number(bound) for bound, usual in zip(given, _DEFAULT_RANGE, strict=True)
    )
    if dtype.kind in "iu":
        low, high = (
            int(min(max(np.nan_to_num(bound), np.iinfo(dtype).min), np.iinfo(dtype).max))
            for bound in (low, high)
        )
    if low == high or (low != low and high != high):
        array = np.full(shape, low).astype(dtype)
    else:
        finite = [
            bound if math.isfinite(bound) else usual
            for bound, usual in zip((low, high), _DEFAULT_RANGE, strict=True)
        ]
        array = Values(min(finite), max(finite))(rng, tuple(shape), dtype)
    strewn = [*map(_number, bounds[2:]), *(bound for bound in (low, high) if not math.isfinite(bound))]
    for value in strewn if array.size and low != high else ():
        count = min(math.ceil(array.size / 4 / len(strewn)), _MOST_REPEATS)
        array.reshape(-1)[rng.integers(0, array.size, count)] = np.asarray(value).astype(dtype)
    return array


def _number(bound: Any) -> Any:
    return bound if isinstance(bound, int) else float(bound)


def _mended(inputs: Sequence[Any], returned: Any) -> list[Any]:
    """A script returns new inputs, or changes them in place."""
    items = () if returned is None else (returned,) if isinstance(returned, np.ndarray) else returned
    return [_like(old, new) for old, new in zip(inputs, [*items, *inputs[len(items) :]], strict=False)]


def _like(old: Any, new: Any) -> Any:
    if new is None or old is None:
        return new
    return (
        [np.asarray(item, old[0].dtype) for item in new]
        if isinstance(old, list)
        else np.asarray(new, old.dtype)
    )
