"""CANN's runtime through ctypes: the libraries, a device, and what one call holds on it."""

from __future__ import annotations

import atexit
import ctypes
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from typing import Any

import numpy as np

from opkit.call.binding import Array, Shape
from opkit.cann.toolkit import ROOTS, RUNTIME_FOLDERS, VARIABLES, default_roots
from opkit.model import acl
from opkit.model.errors import OpkitError, UsageError
from opkit.model.units import ComputeUnit, resolve_chip

_CTYPES: dict[str, Any] = {
    "void*": ctypes.c_void_p,
    "const char*": ctypes.c_char_p,
    "int32_t": ctypes.c_int32,
    "uint32_t": ctypes.c_uint32,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
}
_SET_ENV = "Source the toolkit's set_env.sh."
_opening = threading.Lock()


class DeviceError(OpkitError):
    """CANN is missing, or one of its functions failed."""


def load_library(path: str, mode: int = ctypes.RTLD_LOCAL) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(path, mode)
    except OSError as error:
        raise DeviceError(f"cannot load {path}: {error}", _SET_ENV) from None


def load_from_toolkit(name: str) -> ctypes.CDLL:
    """In the order of the ascendcl stub. Its symbols become global, for operators' libraries."""
    with suppress(OSError):
        return ctypes.CDLL(name, os.RTLD_NOLOAD | os.RTLD_GLOBAL)
    named = [f"{base}/{root}" for base in map(os.environ.get, VARIABLES) if base for root in ROOTS]
    for root in (*named, *map(os.path.expanduser, default_roots())):
        for folder in RUNTIME_FOLDERS:
            if os.path.exists(path := os.path.join(root, folder, name)):
                return load_library(path, os.RTLD_GLOBAL)
    try:
        return ctypes.CDLL(name, os.RTLD_GLOBAL)
    except OSError as error:
        hint = f"Install CANN and set {VARIABLES[0]}, or run on the CPU."
        raise DeviceError(f"a call on the NPU needs CANN, and {name} was not found ({error})", hint) from None


class Runtime:
    """The functions of `opkit.model.acl`, each bound when it is first called."""

    def __init__(self) -> None:
        self._ascendcl = load_from_toolkit("libascendcl.so")
        self._nnopbase: ctypes.CDLL | None = None
        self._functions: dict[str, Any] = {}
        status = self.call("aclInit", None)
        self.is_ours = status != acl.REPEAT_INITIALIZE
        """False when another library, such as torch_npu, started CANN. That one also ends it."""
        if self.is_ours:
            self.require("aclInit", status)
            atexit.register(self.call, "aclFinalize")

    def load_nnopbase(self) -> ctypes.CDLL:
        self._nnopbase = self._nnopbase or load_from_toolkit("libnnopbase.so")
        return self._nnopbase

    def call(self, name: str, *arguments: Any) -> Any:
        if name not in self._functions:
            in_ascendcl = name in acl.ASCENDCL
            library = self._ascendcl if in_ascendcl else self.load_nnopbase()
            self._functions[name] = _bound(library, name, acl.ASCENDCL if in_ascendcl else acl.NNOPBASE)
        return self._functions[name](*arguments)

    def check(self, name: str, *arguments: Any) -> None:
        self.require(name, self.call(name, *arguments))

    def handle(self, name: str, *arguments: Any) -> int:
        """What a function writes to its first parameter."""
        handle = ctypes.c_void_p()
        self.check(name, ctypes.byref(handle), *arguments)
        return handle.value or 0

    def require(self, name: str, status: int) -> None:
        if status:
            said = (self.call("aclGetRecentErrMsg") or b"").decode(errors="replace").strip()
            raise DeviceError(f"{name} failed with status {status}\n{said}".strip())


def _bound(library: ctypes.CDLL, name: str, table: Mapping[str, acl.Prototype]) -> Any:
    try:
        function = library[name]
    except AttributeError as error:
        raise DeviceError(f"this version of CANN has no {name}: {error}") from None
    function.restype = _CTYPES[table[name].result]
    function.argtypes = [_CTYPES[kind] for kind in table[name].parameters]
    return function


class Device:
    def __init__(self, runtime: Runtime, index: int) -> None:
        self.runtime = runtime
        with self._restoring_context():
            runtime.check("aclrtSetDevice", index)
            if runtime.is_ours:
                atexit.register(runtime.call, "aclrtResetDevice", index)
            self._context = runtime.handle("aclrtGetCurrentContext")

    @cached_property
    def unit(self) -> ComputeUnit | None:
        """None for a chip that opkit does not know."""
        with suppress(UsageError):
            return resolve_chip((self.runtime.call("aclrtGetSocName") or b"").decode(errors="replace"))
        return None

    def require_architecture(self, unit: ComputeUnit) -> None:
        if self.unit and self.unit.architecture is not unit.architecture:
            message = f"the kernel was built for {unit.name}, and this device is an {self.unit.name}"
            raise DeviceError(message, f'Pass compute_unit="{self.unit.name}".')

    @contextmanager
    def session(self, stream: int | None = None) -> Iterator[Session]:
        """With the caller's stream, the caller's context stays current."""
        with self._restoring_context() as had_context, ExitStack() as releases:
            if stream is None or not had_context:
                self.runtime.check("aclrtSetCurrentContext", self._context)
            if stream is None:
                stream = self.runtime.handle("aclrtCreateStream")
                releases.callback(self.runtime.call, "aclrtDestroyStream", stream)
            try:
                yield Session(self, stream, releases)
            except BaseException:
                # Work that is still queued must not meet freed memory.
                self.runtime.call("aclrtSynchronizeStream", stream)
                raise

    @contextmanager
    def _restoring_context(self) -> Iterator[bool]:
        """Each thread has a current context, and other libraries rely on theirs."""
        before = ctypes.c_void_p()
        has_context = not self.runtime.call("aclrtGetCurrentContext", ctypes.byref(before)) and bool(before)
        if not has_context:
            # Reading the message clears it, so that it does not explain a later failure.
            self.runtime.call("aclGetRecentErrMsg")
        try:
            yield has_context
        finally:
            if has_context:
                self.runtime.call("aclrtSetCurrentContext", before)


class Session:
    """One call's stream, memory and descriptors. They are released in reverse order, also after an error."""

    def __init__(self, device: Device, stream: int, releases: ExitStack) -> None:
        self.device = device
        self.runtime = device.runtime
        self.stream = stream
        self.releases = releases

    def allocate(self, size: int) -> int:
        """0 for no bytes, which CANN refuses to allocate."""
        if not size:
            return 0
        address = self.runtime.handle("aclrtMalloc", size, acl.MALLOC_HUGE_FIRST)
        self.releases.callback(self.runtime.call, "aclrtFree", address)
        return address

    def upload(self, array: Array) -> int:
        array = np.ascontiguousarray(array)
        address, size = self.allocate(array.nbytes), array.nbytes
        if size:
            self.runtime.check("aclrtMemcpy", address, size, array.ctypes.data, size, acl.HOST_TO_DEVICE)
        return address

    def download(self, address: int, shape: Shape, dtype: np.dtype[Any]) -> Array:
        array = np.empty(shape, dtype)
        if size := array.nbytes:
            self.runtime.check("aclrtMemcpy", array.ctypes.data, size, address, size, acl.DEVICE_TO_HOST)
        return array

    def wait(self, *, whole_device: bool = False) -> None:
        if whole_device:
            self.runtime.check("aclrtSynchronizeDevice")
        else:
            self.runtime.check("aclrtSynchronizeStream", self.stream)


def open_device(index: int) -> Device:
    """CANN starts once in a process. A start that fails is tried again at the next call."""
    with _opening:
        return _device(index)


@cache
def _device(index: int) -> Device:
    return Device(_runtime(), index)


_runtime = cache(Runtime)
