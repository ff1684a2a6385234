"""An operator's kernel options, sorted as upstream's build does: the device compiler's, and `asc_opc`'s."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from opkit.model.errors import OpkitError
from opkit.plan.records import PlannedOperator

RELOCATABLE = "--op_relocatable_kernel_binary"
TEMPLATE_INPUT = "--kernel-template-input"
_SUPER_KERNEL = "--op_super_kernel_options"
_TILING_KEY = "--tiling_key"
_DEBUG_SETTINGS = {"--oom": "oom", "--save-temp-files": "dump_cce"}
_USE_BINARY_JSON = "Put the kernels' parameters in op_host/config/<unit>/<op>_binary.json."
_REPLACED = {
    "--kernel-json-file": _USE_BINARY_JSON,
    "--input-param-file": _USE_BINARY_JSON,
    "--impl-mode": "Set impl_mode for the operator in opkit.yaml.",
}
_TAKE_A_WORD = ("-I", "-D", "-U", "-isystem", "-include")
# They all go into one argument, which Linux limits to 128 KiB.
_MAX_TILING_KEYS = 5000


@dataclass
class SortedOptions:
    auto_sync: bool
    compiler: list[str] = field(default_factory=list)
    debug_settings: list[str] = field(default_factory=list)
    tiling_keys: set[int] = field(default_factory=set)
    """Empty for all."""
    template_input: str = ""
    relocatable: list[str] = field(default_factory=list)
    """For a second run of each kernel. Empty when there is none."""


def sort_options(operator: PlannedOperator) -> SortedOptions:
    try:
        return _sorted(operator.options.compile_options, operator.options.is_auto_synchronised)
    except OpkitError as error:
        place = f"the kernel options of {operator.name} on {operator.unit}"
        raise OpkitError(f"in {place}: {error.message}", error.hint) from None


def _sorted(options: Sequence[str], auto_sync: bool) -> SortedOptions:
    # CANN looks for the option before it has read those that the adapter gives, so it needs telling.
    result = SortedOptions(auto_sync)
    for option in _whole_options(options):
        name, _, value = option.partition("=")
        if option in _DEBUG_SETTINGS:
            result.debug_settings.append(_DEBUG_SETTINGS[option])
        elif name == _TILING_KEY:
            result.tiling_keys.update(_tiling_keys(_unquoted(value)))
        elif name == TEMPLATE_INPUT:
            if not _unquoted(value):
                raise OpkitError(f"{name} has no value", f"Write {name}=NAME=VALUE.")
            result.template_input = _unquoted(value)
        elif name == RELOCATABLE:
            if value.lower() not in ("true", "false"):
                raise OpkitError(f"{option} is neither true nor false", f"Write {name}=true.")
            if value.lower() == "true":
                result.relocatable.append(f"{name}=true")
        elif name == _SUPER_KERNEL:
            result.relocatable.append(f"{name}={_unquoted(value)}")
        elif name in _REPLACED:
            raise OpkitError(f"{name} is for CANN's own build scripts", _REPLACED[name])
        else:
            result.compiler.append(option)
    return result


def _whole_options(words: Sequence[str]) -> Iterator[str]:
    """CANN takes `-mllvm -x` only as one string. An option that lost its value would swallow the next."""
    pending = [word for word in reversed(words) if word]
    while pending:
        word = pending.pop()
        if word == "-mllvm":
            if not pending:
                raise OpkitError("nothing follows -mllvm", "Write -mllvm -<option>.")
            yield f"{word} {pending.pop()}"
        elif word not in _TAKE_A_WORD or (pending and not pending[-1].startswith("-")):
            yield word


def _tiling_keys(text: str) -> list[int]:
    keys: list[int] = []
    for item in text.split(","):
        match = re.fullmatch(r"([0-9]{1,20})(?:-([0-9]{1,20}))?", item.strip())
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        if first > last:
            raise OpkitError(f"{item!r} is no tiling key or range of them", f"Write {_TILING_KEY}=1,2,10-19.")
        if len(keys) + last - first >= _MAX_TILING_KEYS:
            raise OpkitError(f"{_TILING_KEY} names more than {_MAX_TILING_KEYS} keys", "Narrow its ranges.")
        keys += range(first, last + 1)
    return keys


def _unquoted(value: str) -> str:
    """Upstream passes these values through a shell, so trees quote them."""
    return value[1:-1] if re.fullmatch(r"\"[^\"]*\"|'[^']*'", value) else value
