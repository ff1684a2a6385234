"""The macros that a compiler and its command line settle before any file is read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from opkit.model.architectures import ARCHITECTURES
from opkit.read.includes.options import parse_options

_OF_THE_DEVICE = re.compile(rb"__(DAV_\w+|CCE_AICORE__|NPU_ARCH__|CCE__)")
_OF_OTHER_BUILDS = re.compile(
    rb"ASCENDC_(CPU_DEBUG|OP_TEST)|__CCE_[KU]T_TEST__|_WIN\d+|_MSC_VER|__APPLE__|__(CUDA|NVCC|HIP|ANDROID)\w*"
)
_OF_CANN_OR_THE_SYSTEM = re.compile(
    rb"_\w+|(ORIG_)?DTYPE_\w+|(FORMAT|DT|TILING_KEY|ACL|ACLNN|CANN|GE|HCCL|HIGH)_\w+|ASC\w+|\w+_VERSION\w*"
    rb"|OP_(TILING|PROTO)_LIB|DETERMINISTIC_MODE|SUPPORT_OUT_OF_BOUND_INDEX_?|\w+_(MAX|MIN)"
)


class Predefined:
    def __init__(self, options: Iterable[str] = (), npu_arch: int | None = None) -> None:
        """`npu_arch` is None for host code, and 0 for a device of which nothing is known."""
        self._npu_arch = npu_arch
        self.bodies: dict[bytes, bytes | None] = dict.fromkeys((b"__cplusplus", b"__linux__"), b"")
        """None for a macro that is surely undefined."""
        if npu_arch in ARCHITECTURES:
            self.bodies[b"__NPU_ARCH__"] = b"%d" % npu_arch
            self.bodies[b"__CCE_AICORE__"] = b"%d" % ARCHITECTURES[npu_arch].cce_aicore
        for option in (os.fsencode(item.words[0]) for item in parse_options(options)):
            name, has_value, value = option[2:].partition(b"=")
            if option.startswith(b"-D"):
                self.bodies[name] = value if has_value else b"1"
            elif option.startswith(b"-U"):
                self.bodies[name] = None

    def is_defined(self, name: bytes) -> bool | None:
        """Before the project's own files define it. None when that is up to CANN or the compiler."""
        if name in self.bodies:
            return self.bodies[name] is not None
        if _OF_THE_DEVICE.fullmatch(name):
            return None if self._may_define(name) else False
        if _OF_CANN_OR_THE_SYSTEM.fullmatch(name) and not _OF_OTHER_BUILDS.fullmatch(name):
            return None
        return False

    def is_reserved(self, name: bytes) -> bool:
        """Whether no project defines it, so that its files need not be read to know."""
        return name in self.bodies or bool(_OF_THE_DEVICE.fullmatch(name) or _OF_OTHER_BUILDS.fullmatch(name))

    def _may_define(self, name: bytes) -> bool:
        if self._npu_arch is None:
            return False
        if self._npu_arch not in ARCHITECTURES:
            return True
        own = ARCHITECTURES[self._npu_arch].macro_pattern.encode()
        return bool(re.match(rb"__CCE__|__DAV_(VEC|CUBE|%s)_" % own, name))
