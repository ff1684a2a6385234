"""The source of the stub that lets a library load where CANN is missing."""

from __future__ import annotations

from collections.abc import Iterable

from opkit.cann.toolkit import ROOTS, RUNTIME_FOLDERS, VARIABLES, default_roots
from opkit.model.acl import ASCENDCL, INTERNAL_ERROR, Prototype
from opkit.model.cpp_text import c_string
from opkit.model.resources import PACKAGE

_WRITTEN_BY_HAND = "aclGetRecentErrMsg"
_POINTER, _INT, _UNSIGNED, _SIZE = "void*", "int32_t", "uint32_t", "uint64_t"
# What the launch code that bisheng links in calls besides ACL. libascendcl.so brings in their libraries.
_OF_OTHER_LIBRARIES = {
    "rtFunctionGetMetaInfo": Prototype(_INT, (_POINTER, _INT, _POINTER, _UNSIGNED)),
    "rtFunctionGetMetaInfoSize": Prototype(_INT, (_POINTER, _INT, _POINTER)),
    "MsprofRegisterCallback": Prototype(_INT, (_UNSIGNED, _POINTER)),
    "MsprofReportApi": Prototype(_INT, (_UNSIGNED, _POINTER)),
    "MsprofReportCompactInfo": Prototype(_INT, (_UNSIGNED, _POINTER, _UNSIGNED)),
    "MsprofReportAdditionalInfo": Prototype(_INT, (_UNSIGNED, _POINTER, _UNSIGNED)),
    "MsprofStr2Id": Prototype(_SIZE, (_POINTER, _SIZE)),
    "MsprofSysCycleTime": Prototype(_SIZE, ()),
    "CheckLogLevel": Prototype(_INT, (_INT, _INT)),
    "mmGetTid": Prototype(_INT, ()),
    "strcpy_s": Prototype(_INT, (_POINTER, _SIZE, _POINTER)),
}
# The launch code refers to it weakly and calls it all the same.
_LOG = """\
#include <cstdarg>

OPKIT_STUB void DlogRecord(int32_t module, int32_t level, const char* format, ...) {
    static std::atomic<void*> slot;
    va_list arguments;
    va_start(arguments, format);
    forward<int32_t>(slot, "DlogVaList", module, level, format, arguments);
    va_end(arguments);
}
"""


def stub_source() -> str:
    """One C++17 file that needs no CANN header."""
    return "\n".join(
        [
            _strings("variables", VARIABLES),
            _strings("roots", ROOTS),
            _strings("default_places", default_roots()),
            _strings("library_folders", RUNTIME_FOLDERS),
            f"static constexpr int failed_status = {INTERNAL_ERROR};\n",
            (PACKAGE / "cpu/native/direct/ascendcl_stub.cpp").read_text(encoding="utf-8"),
            *(
                _forwarder(name, prototype)
                for name, prototype in (ASCENDCL | _OF_OTHER_LIBRARIES).items()
                if name != _WRITTEN_BY_HAND
            ),
            _LOG,
        ]
    )


def _strings(name: str, values: Iterable[str]) -> str:
    return f"static const char* const {name}[] = {{{', '.join(map(c_string, values))}}};"


def _forwarder(name: str, prototype: Prototype) -> str:
    parameters = ", ".join(f"{kind} a{index}" for index, kind in enumerate(prototype.parameters))
    arguments = "".join(f", a{index}" for index in range(len(prototype.parameters)))
    return (
        f"OPKIT_STUB {prototype.result} {name}({parameters}) {{\n"
        "    static std::atomic<void*> slot;\n"
        f'    return forward<{prototype.result}>(slot, "{name}"{arguments});\n'
        "}\n"
    )
