"""Python arguments become a call of an operator's signature. Nothing here depends on what runs it."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opkit.call.findings import CallError
from opkit.call.fractals import NZ, matrix_shape
from opkit.model.definition import Attribute, Port, Signature
from opkit.model.dtypes import DTYPES
from opkit.model.errors import did_you_mean

Array = NDArray[Any]
Shape = tuple[int, ...]

_MOST_DIMENSIONS = 25
_NAME_OF = {dtype.numpy: dtype.name for dtype in DTYPES.values() if dtype.numpy}


def numpy_dtype(name: str) -> np.dtype[Any]:
    numpy_name = DTYPES[name].numpy if name in DTYPES else ""
    if not numpy_name:
        raise CallError(f"NumPy has no dtype for {name}")
    if not hasattr(np, numpy_name) and numpy_name != "bool":
        import ml_dtypes  # noqa: F401  Importing it teaches NumPy these names.
    return np.dtype(numpy_name)


def dtype_name(dtype: np.dtype[Any]) -> str:
    return _NAME_OF.get(dtype.name, dtype.name)


class GivenOutput(NamedTuple):
    shape: Shape
    array: Array | None
    """Its content is the output's initial value, and it receives the result."""


@dataclass(frozen=True)
class Call:
    signature: Signature
    inputs: tuple[tuple[Array, ...], ...]
    """The tensors of each input: none when it is absent, any number when it is dynamic."""
    attributes: tuple[Any, ...]
    outputs: tuple[tuple[GivenOutput, ...] | None, ...]
    """For each output, what `out=` gave. None leaves it to inference."""
    rows: tuple[int, ...]
    """The rows of the signature that fit the dtypes, those with ND formats first."""
    is_for_its_row: bool = False
    """Whether a test has chosen the outputs' dtypes, as the caller of an aclnn function does."""
    deterministic: bool = False
    """Whether a test asks for that mode for this call alone."""
    cores: int = 0
    """The most vector cores that tiling is told of, as under a limit on the device's resources. 0 for all."""
    formats: Mapping[str, str] = field(default_factory=dict)
    """By tensor, the format that the host is told of where the kernel takes ND, such as NCHW."""


def bind(signature: Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Call:
    keywords = dict(keywords)
    attribute_names = [attribute.name for attribute in signature.attributes]
    input_names = [port.name for port in signature.inputs]
    out = None if "out" in attribute_names + input_names else keywords.pop("out", None)
    if len(arguments) > len(input_names):
        raise CallError(
            f"{signature.op_type} takes {len(input_names)} inputs, and got {len(arguments)}",
            f"Call it as {usage(signature)}.",
        )
    values = dict(zip(input_names, arguments, strict=False))
    for name in keywords.keys() - set(attribute_names):
        if name not in input_names[len(arguments) :]:
            hint = did_you_mean(name, attribute_names) or f"Call it as {usage(signature)}."
            raise CallError(f"{signature.op_type} has no attribute {name!r}", hint)
        values[name] = keywords[name]

    given = [_tensors(signature, port, values.get(port.name)) for port in signature.inputs]
    outputs = given_outputs(signature, out)
    typed = [*given, *([item.array for item in items or () if item.array is not None] for items in outputs)]
    rows = _fitting_rows(signature, typed)
    _require_room_for_fractals(signature, rows[0], typed)
    return Call(
        signature,
        tuple(
            tuple(_as_array(port, rows[0], value) for value in tensors)
            for port, tensors in zip(signature.inputs, given, strict=True)
        ),
        tuple(_attribute_value(signature, attribute, keywords) for attribute in signature.attributes),
        outputs,
        rows,
    )


def usage(signature: Signature) -> str:
    marks = {"optional": "{}=None", "dynamic": "[{}, ...]"}
    inputs = [marks.get(port.param_type, "{}").format(port.name) for port in signature.inputs]
    attributes = [
        item.name + ("" if item.fallback is None else f"={item.fallback!r}") for item in signature.attributes
    ]
    parameters = [*inputs, "*", *attributes] if attributes else inputs
    return f"{signature.op_type}({', '.join(parameters)})"


def describe_combinations(signature: Signature, combinations: Sequence[Sequence[str]]) -> str:
    """A line for each combination of the ports' dtypes."""
    split = len(signature.inputs)
    lines = []
    for dtypes in combinations:
        named = [f"{port.name}={dtype}" for port, dtype in zip(signature.ports, dtypes, strict=True)]
        lines.append(f"  {', '.join(named[:split])} -> {', '.join(named[split:])}")
    return "\n".join(dict.fromkeys(lines))


def _tensors(signature: Signature, port: Port, value: Any) -> list[Any]:
    if value is None:
        if port.param_type != "optional":
            raise CallError(f"the input {port.name} is missing", f"Call it as {usage(signature)}.")
        return []
    if port.param_type == "dynamic" and not isinstance(value, (list, tuple)):
        raise CallError(f"the input {port.name} is dynamic, so it takes a list of arrays")
    tensors = list(value) if port.param_type == "dynamic" else [value]
    try:
        for tensor in tensors:
            np.shape(tensor)
    except ValueError as error:
        raise CallError(f"the input {port.name} is not an array: {error}") from None
    return tensors


def given_outputs(signature: Signature, out: Any) -> tuple[tuple[GivenOutput, ...] | None, ...]:
    if out is None:
        return (None,) * len(signature.outputs)
    values = [out] if len(signature.outputs) == 1 else out
    if not isinstance(values, (list, tuple)) or len(values) != len(signature.outputs):
        raise CallError(f"out takes an item for each of {', '.join(port.name for port in signature.outputs)}")
    return tuple(
        None
        if value is None
        else tuple(map(_given_output, value if port.param_type == "dynamic" else [value]))
        for port, value in zip(signature.outputs, values, strict=True)
    )


def _given_output(value: Any) -> GivenOutput:
    if isinstance(value, np.ndarray):
        return GivenOutput(value.shape, value)
    if not isinstance(value, (list, tuple)) or not all(
        isinstance(n, numbers.Integral) and int(n) >= 0 for n in value
    ):
        raise CallError(f"out holds {value!r}, which is neither an array nor a shape")
    return GivenOutput(tuple(map(int, value)), None)


def _is_untyped(value: Any) -> bool:
    """As in NumPy's own arithmetic, Python's numbers take the dtype that the others call for."""
    return type(value) in (bool, int, float, complex, list, tuple)


def _fits(value: Any, declared: str) -> bool:
    dtype = np.asarray(value).dtype
    if not _is_untyped(value):
        return dtype_name(dtype) == declared
    kinds = (
        "bi"
        if "int" in declared
        else "b"
        if declared == "bool"
        else "bifc"
        if "complex" in declared
        else "bif"
    )
    return dtype.kind.replace("u", "i") in kinds or not np.size(value)


def _fitting_rows(signature: Signature, tensors: Sequence[Sequence[Any]]) -> tuple[int, ...]:
    pairs = [(port, value) for port, values in zip(signature.ports, tensors, strict=True) for value in values]
    every_row = range(signature.row_count)
    rows = [row for row in every_row if all(_fits(value, port.dtypes[row]) for port, value in pairs)]
    if not rows:
        given = ", ".join(
            dict.fromkeys(f"{port.name}={dtype_name(np.asarray(value).dtype)}" for port, value in pairs)
        )
        declared = [[port.dtypes[row] for port in signature.ports] for row in every_row]
        hint = f"It has kernels for:\n{describe_combinations(signature, declared)}"
        raise CallError(f"no kernel of {signature.op_type} serves {given}", hint)
    for port in dict.fromkeys(port for port, value in pairs if matrix_shape(value)):
        rows = [row for row in rows if port.formats[row] == NZ]
        if not rows:
            hint = "Pass the matrix as it is."
            raise CallError(
                f"no kernel of {signature.op_type} takes {port.name} as {NZ} with these dtypes", hint
            )

    def rank(row: int) -> tuple[int, int]:
        untyped = [
            (np.asarray(value).dtype.kind, port.dtypes[row]) for port, value in pairs if _is_untyped(value)
        ]
        lossy = sum(
            dtype not in (("float32", "double") if kind == "f" else ("int32", "int64"))
            for kind, dtype in untyped
        )
        return lossy, sum(port.formats[row] != "ND" for port in signature.ports)

    rows.sort(key=rank)
    # Python's numbers are converted for the best row, so the others must agree with it on the inputs.
    inputs = [port for port, values in zip(signature.inputs, tensors, strict=False) if values]
    return tuple(row for row in rows if all(port.dtypes[row] == port.dtypes[rows[0]] for port in inputs))


def _require_room_for_fractals(signature: Signature, row: int, tensors: Sequence[Sequence[Any]]) -> None:
    """Inference gives the shape of a matrix, which says too little of its fractals."""
    if not any(matrix_shape(value) for values in tensors for value in values):
        return
    for port, values in zip(signature.outputs, tensors[len(signature.inputs) :], strict=True):
        if port.formats[row] == NZ and not (values and all(map(matrix_shape, values))):
            raise CallError(
                f"the kernel writes {port.name} as {NZ}", "Give it an array of opkit.nz with out=."
            )


def _as_array(port: Port, row: int, value: Any) -> Array:
    try:
        convert = np.asanyarray if matrix_shape(value) else np.asarray
        array: Array = convert(value, numpy_dtype(port.dtypes[row]), order="C")
    except OverflowError as error:
        raise CallError(f"the input {port.name} does not fit {port.dtypes[row]}: {error}") from None
    if array.ndim > _MOST_DIMENSIONS:
        raise CallError(f"the input {port.name} has more than {_MOST_DIMENSIONS} dimensions")
    return array.reshape(-1) if port.scalar else array


def _checked(kind: type | tuple[type, ...], convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError
        return convert(value)

    return check


def _list_of(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return _checked((list, tuple, range, np.ndarray), lambda values: tuple(map(convert, values)))


def _int(value: Any) -> int:
    if not -(2**63) <= operator.index(value) < 2**63:
        raise TypeError
    return operator.index(value)


_bool = _checked((bool, np.bool_, int), bool)
_float = _checked((numbers.Real, np.floating), float)
_CONVERTERS = {
    "int": _int,
    "float": _float,
    "bool": _bool,
    "str": _checked(str, str),
    "listInt": _list_of(_int),
    "listFloat": _list_of(_float),
    "listBool": _list_of(_bool),
    "listListInt": _list_of(_list_of(_int)),
}


def _attribute_value(signature: Signature, attribute: Attribute, keywords: Mapping[str, Any]) -> Any:
    value = keywords.get(attribute.name, attribute.fallback)
    if value is None:
        raise CallError(f"the attribute {attribute.name} is required", f"Call it as {usage(signature)}.")
    try:
        return _CONVERTERS[attribute.type](value)
    except TypeError:
        raise CallError(
            f"the attribute {attribute.name} has the type {attribute.type}, and got {value!r}"
        ) from None
