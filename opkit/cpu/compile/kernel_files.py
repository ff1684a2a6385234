"""What a compiler is given for one variant of a kernel: its files, its macros and its options."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from opkit.actions.graph import Edited, Input
from opkit.cpu.compile import headers
from opkit.cpu.compile.compiler import STAND_INS
from opkit.cpu.compile.options import kernel_options
from opkit.cpu.compile.steps import source_texts
from opkit.model.diagnostics import Location
from opkit.model.dtypes import DTYPES
from opkit.model.kernels import Kernel
from opkit.plan.records import KERNEL_ROOT, Plan, PlannedOperator
from opkit.read.includes.outside import is_surely_outside

_GLUE = '#include "opkit/glue/kernel_tiling.h"'
_MODE_MACRO = "DETERMINISTIC_MODE"
_READS_MODE = re.compile(rf"{_MODE_MACRO}\b")
_LAUNCH = re.compile(
    rb"(?<![\w:#])[\w:#]+\s*(?:<[^;{}()\"]{0,400}?>\s*)?<<<[^;\"]{0,400}?>>>[\s\\]*"
    rb"\((?:[^();]|\((?:[^();]|\([^();]*\))*\))*\)"
)
_UB_VARIABLE = re.compile(
    rb"([;{}\n][ \t]*)(?:static\s+)?__ubuf__(?=\s+[\w:<> ]{1,200}\s\w+\s*(?:\[[^;=\]]{1,200}\]\s*)*[;,])"
    rb"(?![^;(]{0,400}\))"
)
_CORE_ATTRIBUTE = re.compile(rb"\[(?:host, *)?aicore\]")


def without_core_attributes(content: bytes) -> bytes:
    """The device's compiler takes `[aicore]` before a function."""
    return _CORE_ATTRIBUTE.sub(lambda found: b" " * len(found[0]), content)


@dataclass(frozen=True)
class KernelFiles:
    plan: Plan
    operator: PlannedOperator
    variant: Kernel
    deterministic: bool = False

    @cached_property
    def arguments(self) -> list[str]:
        self.plan.require(self.operator.kernel_entry)
        folders = [*self._searched, STAND_INS]
        shipped = kernel_options(self.operator.options.compile_options, self.plan.files)
        return [*(f"-I{folder}" for folder in folders), "-include", "variant.h", *shipped]

    def inputs(self, before_glue: str, after_glue: str, after_kernel: str) -> dict[str, Input]:
        return {
            **self._files,
            "variant.h": "\n".join([*self._macros, before_glue, _GLUE, after_glue, ""]).encode(),
            "entry.cpp": f"{after_kernel}\n".encode(),
        }

    @cached_property
    def has_deterministic_form(self) -> bool:
        return any(_READS_MODE.search(text) for text in self.texts.values())

    @property
    def _searched(self) -> list[str]:
        return [f"{KERNEL_ROOT}/common", *self.operator.kernel_include_folders]

    @cached_property
    def _files(self) -> dict[str, Input]:
        stand_ins = headers.stand_ins(self.texts.values(), headers.KERNEL)
        return {
            **{name: self._as_plain_cpp(name) for name in self.texts},
            # A name such as ../x.h resolves only through a folder that exists.
            **{f"{folder}/.keep": b"" for folder in self._searched},
            **{f"{STAND_INS}/{name}": text for name, text in stand_ins.items()},
        }

    def _as_plain_cpp(self, name: str) -> Input:
        file, text = self.plan.files[name], self.texts[name]
        if isinstance(file, bytes) or not any(word in text for word in ("<<<", "__ubuf__", "aicore]")):
            return file
        original = content = self.plan.read(name)
        if "<<<" in text:
            # A launcher beside the kernel is never called.
            content = _LAUNCH.sub(lambda found: re.sub(rb"[^\\\r\n]", b" ", found[0]), content)
        # The threads of a core share such a variable, which C++ would put on each one's stack.
        content = _UB_VARIABLE.sub(rb"\1static __BLOCK_LOCAL__", content)
        content = without_core_attributes(content)
        if content == original:
            return file
        edited = Edited(content)
        edited.origin = file
        return edited

    @cached_property
    def texts(self) -> dict[str, str]:
        return source_texts(self.plan, self.plan.closure([self.operator.kernel_entry]))

    @cached_property
    def _macros(self) -> list[str]:
        macros = {_MODE_MACRO: str(int(self.deterministic))}
        if (mode := self.operator.options.impl_mode.partition(",")[0]) in (
            "high_performance",
            "high_precision",
        ):
            macros[mode.upper()] = "1"
        for name, tensor in zip(self.operator.signature.macro_names, self.variant.tensors, strict=False):
            if tensor:
                dtype = DTYPES[tensor.dtype]
                macros[f"DTYPE_{name}"] = dtype.cpp
                macros[f"ORIG_DTYPE_{name}"] = dtype.enumerator
                macros[f"FORMAT_{name}"] = f"FORMAT_{tensor.format}"
        # Variants that differ only in macros which the kernel never reads then share their objects.
        text = "".join([*self.texts.values(), *self.operator.options.compile_options])
        pastes = re.search(r"(DTYPE|FORMAT|ORIG)_?\s*##", text) or self._includes_unseen(text)
        return [f"#define {name} {value}" for name, value in macros.items() if pastes or name in text]

    def _includes_unseen(self, text: str) -> bool:
        """Whether a header of this machine, which the plan does not hold, may read the macros."""
        staged = set(map(posixpath.basename, self.texts))
        return any(
            not (
                posixpath.basename(name) in staged
                or headers.has_stand_in(name, headers.KERNEL)
                or is_surely_outside(name)
            )
            or name.startswith("/")
            for name in re.findall(r'#\s*include\s*["<]([^">\n]+)', text)
        )

    def place(self, pattern: str) -> Location:
        entry = self.operator.kernel_entry
        paths = self.plan.paths
        for name in sorted(self.texts.keys() & paths.keys(), key=lambda name: (name != entry, name)):
            if found := re.search(pattern, self.texts[name]):
                return Location(paths[name], self.texts[name].count("\n", 0, found.start()) + 1)
        return Location(paths[entry])
