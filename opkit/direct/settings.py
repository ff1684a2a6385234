"""What a direct-launch library is built with, whichever compiler builds it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from opkit.call.settings import switch
from opkit.model.cpp_text import c_string
from opkit.model.errors import UsageError, did_you_mean
from opkit.model.units import ComputeUnit

SANITIZE_SWITCH = "MS_SANITIZE_MEMORY"
VERSION_VARIABLE = "OPKIT_JIT_VERSION"

QUALIFIERS = {
    "aic": "__cube__",
    "aiv": "__vector__",
    "mix": "__mix__(1,2)",
    "mix_1_0": "__mix__(1,0)",
    "mix_0_1": "__mix__(0,1)",
    "mix_1_1": "__mix__(1,1)",
}
OVERRIDES = {
    "aic": ("OPKIT_JIT_AIC_AS_MIX", "mix_1_0"),
    "aiv": ("OPKIT_JIT_AIV_AS_MIX", "mix_0_1"),
    "mix": ("OPKIT_JIT_MIX_CV_11", "mix_1_1"),
}
"""For a kernel type, the switch that replaces it and the type that it becomes."""

_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?", re.ASCII)
# These would bring in files or macros that the CPU build knows nothing of.
_BYPASSING_OPTIONS = (
    "-I",
    "-D",
    "-U",
    "-Wp,",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "--include",
    "@",
)


@dataclass(frozen=True)
class DirectSettings:
    unit: ComputeUnit
    kernel_type: str
    defines: Mapping[str, str]
    version: str = ""
    sanitize: bool = False
    lazy_runtime: bool = False
    options: tuple[str, ...] = ()
    """More arguments for bisheng."""

    def __post_init__(self) -> None:
        if not self.unit.npu_arch:
            raise UsageError(f"opkit does not know the architecture of {self.unit.name}")
        for name, value in self.defines.items():
            if not _MACRO_NAME.fullmatch(name):
                raise UsageError(f"{name!r} cannot name a macro")
            if re.search(r"[\n\r\0]", value):
                raise UsageError(f"the value of the macro {name} is not one line of text")
        for option in self.options:
            if option.startswith(_BYPASSING_OPTIONS):
                hint = "Give include folders and defines through their own options."
                raise UsageError(f"{option} cannot be passed straight to the compiler", hint)

    def macro_flags(self, qualifier: str) -> list[str]:
        macros = {
            "KERNEL_TYPE": qualifier,
            "KERNEL_ARCH": str(self.unit.npu_arch),
            "KERNEL_VERSION": c_string(self.version or "unknown"),
            **self.defines,
        }
        return [f"-D{name}={value}" for name, value in sorted(macros.items())]


def kernel_type_of(text: str) -> str:
    """The type that the user names, after the overrides of the environment."""
    name = text.lower()
    if name not in QUALIFIERS:
        hint = f"{did_you_mean(name, QUALIFIERS)} Types: {', '.join(QUALIFIERS)}."
        raise UsageError(f"unknown kernel type {text!r}", hint.strip())
    variable, replacement = OVERRIDES.get(name, ("", ""))
    return replacement if variable and switch(variable) else name
