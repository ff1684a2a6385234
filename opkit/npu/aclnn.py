"""One call through an operator's two aclnn functions."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from opkit.call.binding import Array, Call, Shape, numpy_dtype
from opkit.call.findings import CallError
from opkit.call.fractals import matrix_shape
from opkit.cpu.run.host import Shapes
from opkit.model.aclnn import Parameter
from opkit.model.definition import Attribute, Port, Signature
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.npu.acl import DeviceError, Session

_PLAIN_TYPES = {"int64_t": ctypes.c_int64, "bool": ctypes.c_bool, "double": ctypes.c_double}
_ARRAY_DTYPES = {"IntArray": "int64", "FloatArray": "float32", "BoolArray": "bool"}
_POISON = 0xFF
"""All ones is a NaN in every float type, so an element that the kernel skips cannot pass by luck."""


class AclnnFunctions(NamedTuple):
    name: str
    """Without `GetWorkspaceSize`."""
    parameters: Sequence[Parameter]
    library: ctypes.CDLL
    as_tensors: bool = False
    """Whether the first function is the variant that takes value-dependent inputs as tensors."""

    @property
    def first(self) -> str:
        return first_function(self.name, self.as_tensors)


class _Tensor(NamedTuple):
    handle: int
    address: int
    shape: Shape


def first_function(name: str, as_tensors: bool) -> str:
    return f"{name}TensorGetWorkspaceSize" if as_tensors else f"{name}GetWorkspaceSize"


def widened_input(call: Call, row: int, base: Signature) -> Port | None:
    """A value-dependent input that aclnn would pass as int64, and so select the kernel of another row."""
    as_arrays = {port.name for port in base.inputs if port.value_depend}
    for port, arrays in zip(call.signature.inputs, call.inputs, strict=True):
        if port.name in as_arrays and arrays and "int64" in port.dtypes and port.dtypes[row] != "int64":
            return port
    return None


def argument_types(parameters: Sequence[Parameter]) -> list[Any]:
    return [_PLAIN_TYPES.get(parameter.c_type, ctypes.c_void_p) for parameter in parameters]


def run(
    functions: AclnnFunctions, session: Session, call: Call, row: int, shapes: Shapes
) -> list[list[Array]]:
    """The tensors of each output."""
    runtime = session.runtime
    passed = {parameter.source.name for parameter in functions.parameters if parameter.source}
    if missing := [port.name for port in call.signature.ports if port.name not in passed]:
        hint = "aclnn knows only the tensors of the definition itself, not those that a unit's config adds."
        raise DeviceError(f"{functions.name} has no parameter for {', '.join(missing)}", hint)
    arguments = _Arguments(session, call, row, shapes)
    values = [arguments.value_of(parameter) for parameter in functions.parameters if parameter.source]
    prepare, execute = functions.library[functions.first], functions.library[functions.name]
    prepare.argtypes = argument_types(functions.parameters)
    execute.argtypes = [ctypes.c_void_p, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_void_p]
    size, executor = ctypes.c_uint64(), ctypes.c_void_p()
    try:
        runtime.require(functions.first, prepare(*values, ctypes.byref(size), ctypes.byref(executor)))
    except DeviceError as error:
        if not arguments.empty_lists:
            raise
        hint = f"CANN refuses an empty list, also as a default: give {arguments.empty_lists[0]} an item."
        raise DeviceError(error.message, hint) from None
    try:
        workspace = session.allocate(size.value)
    except BaseException:
        # Otherwise the second function releases the executor.
        runtime.call("aclDestroyAclOpExecutor", executor)
        raise
    runtime.require(functions.name, execute(workspace, size, executor, session.stream))
    session.wait()
    return [arguments.result(port) for port in call.signature.outputs]


class _Arguments:
    def __init__(self, session: Session, call: Call, row: int, shapes: Shapes) -> None:
        signature = call.signature
        self.session = session
        self.row = row
        self.inputs = {
            port.name: (port, arrays) for port, arrays in zip(signature.inputs, call.inputs, strict=True)
        }
        self.outputs = {
            port.name: (port, own, given)
            for port, own, given in zip(signature.outputs, shapes, call.outputs, strict=True)
        }
        self.attributes = {
            item.name: value for item, value in zip(signature.attributes, call.attributes, strict=True)
        }
        self.tensors: dict[str, list[_Tensor]] = {}
        self.handles: dict[str, int | None] = {}
        self.empty_lists: list[str] = []

    def value_of(self, parameter: Parameter) -> Any:
        source = parameter.source
        kind = parameter.c_type.removeprefix("const ").removeprefix("acl").rstrip(" *")
        if isinstance(source, Attribute):
            value = self.attributes[source.name]
            if kind in _ARRAY_DTYPES:
                if len(value) == 0:
                    self.empty_lists.append(source.name)
                return self._array(kind, np.array(value, _ARRAY_DTYPES[kind]))
            return ctypes.create_string_buffer(value.encode()) if kind == "char" else value
        assert source
        # An optional tensor that is changed in place is passed twice.
        if source.name not in self.handles:
            port, arrays = self.inputs.get(source.name) or self._initial_output(source.name)
            self.handles[source.name] = self._port(kind, port, arrays)
        return self.handles[source.name]

    def result(self, port: Port) -> list[Array]:
        dtype = numpy_dtype(port.dtypes[self.row])
        return [
            self.session.download(tensor.address, self._final_shape(port, tensor), dtype)
            for tensor in self.tensors.get(port.name, ())
        ]

    def _initial_output(self, name: str) -> tuple[Port, list[Array]]:
        port, shapes, given = self.outputs[name]
        dtype = numpy_dtype(port.dtypes[self.row])
        initial = [item.array for item in given] if given else [None] * len(shapes)
        return port, [
            np.full(math.prod(shape) * dtype.itemsize, _POISON, "B").view(dtype).reshape(shape)
            if array is None
            else array
            for shape, array in zip(shapes, initial, strict=True)
        ]

    def _port(self, kind: str, port: Port, arrays: Sequence[Array]) -> int | None:
        if kind == "TensorList":
            return self._list(kind, "Tensor", arrays, lambda array: self._tensor(port, array))
        if not arrays:
            return None
        if kind == "Tensor":
            return self._owned(kind, self._tensor(port, arrays[0]))
        flat = arrays[0].reshape(-1)
        if kind == "ScalarList":
            return self._list(kind, "Scalar", flat.reshape(-1, 1), lambda item: self._scalar(port, item))
        if kind == "Scalar":
            if flat.size != 1:
                raise CallError(f"the input {port.name} is a scalar, and got {flat.size} elements")
            return self._owned(kind, self._scalar(port, flat))
        with np.errstate(invalid="ignore"):
            converted = flat.astype(_ARRAY_DTYPES[kind])
        if not np.array_equal(converted, flat, equal_nan=kind == "FloatArray"):
            raise CallError(
                f"aclnn takes the input {port.name} as {converted.dtype}, which cannot hold its values"
            )
        return self._array(kind, converted)

    def _tensor(self, port: Port, array: Array) -> int:
        address, view = self.session.upload(array), matrix_shape(array) or array.shape
        dims, stored = ((ctypes.c_int64 * len(shape))(*shape) for shape in (view, array.shape))
        strides = (ctypes.c_int64 * len(view))(*(math.prod(view[axis + 1 :]) for axis in range(len(view))))
        dtype, layout = DTYPES[port.dtypes[self.row]].code, FORMATS[port.formats[self.row]]
        handle = self._create(
            "Tensor", dims, len(view), dtype, strides, 0, layout, stored, array.ndim, address
        )
        self.tensors.setdefault(port.name, []).append(_Tensor(handle, address, array.shape))
        return handle

    def _scalar(self, port: Port, item: Array) -> int:
        return self._create("Scalar", item.ctypes.data, DTYPES[port.dtypes[self.row]].code)

    def _array(self, kind: str, array: Array) -> int:
        return self._owned(kind, self._create(kind, array.ctypes.data, array.size))

    def _list(self, kind: str, item_kind: str, items: Any, create: Callable[[Array], int]) -> int:
        """A list owns its items, so they are destroyed one by one only when it never came to be."""
        handles = []
        with ExitStack() as orphans:
            for item in items:
                handles.append(create(item))
                orphans.callback(self.session.runtime.call, f"aclDestroy{item_kind}", handles[-1])
            handle = self._create(kind, (ctypes.c_void_p * len(handles))(*handles), len(handles))
            orphans.pop_all()
        return self._owned(kind, handle)

    def _create(self, kind: str, *arguments: Any) -> int:
        handle: int | None = self.session.runtime.call(f"aclCreate{kind}", *arguments)
        if not handle:
            raise DeviceError(f"aclCreate{kind} failed")
        return handle

    def _owned(self, kind: str, handle: int) -> int:
        self.session.releases.callback(self.session.runtime.call, f"aclDestroy{kind}", handle)
        return handle

    def _final_shape(self, port: Port, tensor: _Tensor) -> Shape:
        if not port.shape_depends_on_compute:
            return tensor.shape
        runtime = self.session.runtime
        dims, rank = ctypes.POINTER(ctypes.c_int64)(), ctypes.c_uint64()
        runtime.check("aclGetViewShape", tensor.handle, ctypes.byref(dims), ctypes.byref(rank))
        shape = tuple(dims[: rank.value])
        # The dimensions come from new[], and this is delete[].
        runtime.load_nnopbase()["_ZdaPv"](dims)
        if min(shape, default=0) < 0 or math.prod(shape) > math.prod(tensor.shape):
            raise DeviceError(
                f"the kernel gives {port.name} the shape {shape}, which {tensor.shape} cannot hold"
            )
        return shape
