"""Short messages for code that the CPU runtime refuses."""

from __future__ import annotations

import posixpath
import re

from opkit.actions.results import BuildError, Result
from opkit.model.cpp_text import code_of
from opkit.model.diagnostics import Location
from opkit.model.errors import BeyondCpuError, OpkitError, ReadError
from opkit.plan.records import DIRECT_ROOT, HOST_ROOT, KERNEL_ROOT, Plan, PlannedOperator

_REFUSAL = re.compile(r"""error: .*?opkit: (.*?)"?$""", re.MULTILINE)
_DTYPE_OF = {
    **{name: name for name in ("half", "float", "double", "bool", "bfloat16", "int4b_t")},
    "signed char": "int8",
    "short int": "int16",
    "int": "int32",
    "long int": "int64",
    "unsigned char": "uint8",
    "short unsigned int": "uint16",
    "unsigned int": "uint32",
    "long unsigned int": "uint64",
}
_USER_PLACE = re.compile(
    rf"^(?:\./)?((?:{HOST_ROOT}|{KERNEL_ROOT}|{DIRECT_ROOT})/[^:\n]+):(\d+):(\d+):(?! +In )", re.MULTILINE
)
_OUT_OF_SCOPE = re.compile(
    r"error: [^;\n]*?\b((?i:hccl|blaze)[\w/.]*|c_api/[\w/.]+|__builtin_cce_\w+|cooperative_groups)"
)
_LIBRARY = re.compile(rb"\b(?P<HCCL>Hccl\s*<)|\b(?P<Blaze>Blaze::)")
# The name of any Matmul type ends in its policy, which is no use of the internals.
_MATMUL_INTERNALS = re.compile(
    r"error: [^;\n]*?(Impl::Detail(?!::\w+Policy>)|\bMATMUL_\w*MODULE\w*|\bdetail/matmul/)"
)
_OF_ANOTHER_UNIT = re.compile(
    r"error: [^;\n]*?'(?:AscendC::)?(MicroAPI|Simt|Reg)'(?: has not been| is not a namesp)"
)
_NO_MEMBER = re.compile(r"error: '(\w+)' is not a member of '(AscendC[\w:]*)'(?!; did you mean)")
_MISSING_HEADER = re.compile(r"fatal error: '?([\w/.+-]+)(?:' file not found|: No such file)")


class OutOfScopeError(ReadError, BeyondCpuError):
    pass


def explain_failure(error: BuildError) -> OpkitError:
    """The error itself, unless one line says it better than the compiler's page."""
    return _refusal(error.failures[0]) or error


def library_out_of_scope(plan: Plan, operator: PlannedOperator) -> OutOfScopeError | None:
    """For an operator that does not build: the library that keeps it from ever running here."""
    for name in plan.closure([operator.kernel_entry]):
        if name in plan.paths and (found := _LIBRARY.search(code_of(plan.read(name)))):
            place = Location(plan.paths[name], found.string.count(b"\n", 0, found.start()) + 1)
            return OutOfScopeError(
                place, f"{found.lastgroup} is out of scope for the CPU runtime", rule="unsupported"
            )
    return None


def _dtypes(log: str) -> str:
    """Those of the refused call, in the order of its template parameters, where GCC has printed them."""
    call = re.search(r"In instantiation of '.*AscendC::.*\[with (.*)\]", log)
    types = re.findall(r"(?:^|; )[A-Z]\w* = ([^;]+)", call[1]) if call else []
    names = [_DTYPE_OF.get(re.sub(r".*::|_format>", "", name)) for name in types]
    return f" ({', '.join(filter(None, names))})" if any(names) else ""


def _refusal(failure: Result) -> ReadError | None:
    log = failure.raw_log
    if found := _REFUSAL.search(log):
        # Both compilers list the instantiations from the innermost outwards.
        message, place = found[1] + _dtypes(log), _USER_PLACE.search(log)
        is_beyond = "out of scope" in message or "needs bisheng" in message
    elif found := _OUT_OF_SCOPE.search(log):
        message, is_beyond, place = f"{found[1]} is out of scope for the CPU runtime", True, _place_of(found)
    elif found := _MATMUL_INTERNALS.search(log):
        message = "a custom Matmul policy is out of scope for the CPU runtime"
        is_beyond, place = True, _place_of(found)
    elif found := _OF_ANOTHER_UNIT.search(log):
        message, is_beyond, place = f"this compute unit does not have {found[1]}", False, _place_of(found)
    elif found := _NO_MEMBER.search(log):
        message = f"the CPU runtime does not have {found[2]}::{found[1]}"
        is_beyond, place = False, _place_of(found)
    elif (found := _MISSING_HEADER.search(log)) and _is_of_cann(found[1]):
        message, is_beyond, place = f"the CPU runtime does not have CANN's {found[1]}", True, _place_of(found)
    else:
        return None
    source = place and failure.action.sources.get(posixpath.normpath(place[1]))
    if not place or not source:
        return None
    error = OutOfScopeError if is_beyond else ReadError
    return error(Location(source, int(place[2]), int(place[3])), message, rule="unsupported")


def _place_of(found: re.Match[str]) -> re.Match[str] | None:
    return _USER_PLACE.search(found.string, found.string.rfind("\n", 0, found.start()) + 1)


def _is_of_cann(name: str) -> bool:
    from opkit.read.includes.outside import CannHeaders, Side

    releases = (CannHeaders(side, None) for side in Side)
    return any(cann.newest_with(name, tuple(cann.folders)) or cann.may_have(name) for cann in releases)
