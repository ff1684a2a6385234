"""A kernel variant, compiled once for each tiling key as on the device."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from opkit.actions.graph import Action, Edited, Input, Trace
from opkit.cpu.compile import headers
from opkit.cpu.compile.compiler import STAND_INS, Compiler, Dialect
from opkit.cpu.compile.host import TilingClasses
from opkit.cpu.compile.options import kernel_options
from opkit.cpu.compile.scan import EntryFunction, KernelText, UnreadableNumberError
from opkit.cpu.compile.steps import Steps, source_texts
from opkit.cpu.compile.template_keys import KernelInstance, template_instances
from opkit.model.diagnostics import Location
from opkit.model.dtypes import DTYPES
from opkit.model.errors import BeyondCpuError, ReadError
from opkit.model.kernels import Kernel
from opkit.model.units import UNITS
from opkit.plan.records import KERNEL_ROOT, Plan, PlannedOperator
from opkit.read.includes.outside import is_surely_outside

_GLUE = '#include "opkit/glue/kernel_tiling.h"'
_MOST_CALL_ARGUMENTS = 12
_LAUNCH = re.compile(
    rb"(?<![\w:#])[\w:#]+\s*(?:<[^;{}()\"]{0,400}?>\s*)?<<<[^;\"]{0,400}?>>>[\s\\]*"
    rb"\((?:[^();]|\((?:[^();]|\([^();]*\))*\))*\)"
)


def entry_symbol(key: int) -> str:
    return f"opkit_kernel_{key}"


@dataclass(frozen=True)
class VariantSource:
    """The sources of one variant, with its dtype macros."""

    compiler: Compiler
    plan: Plan
    operator: PlannedOperator
    variant: Kernel

    def scan(self) -> Steps[ScannedVariant]:
        text = yield from self._preprocess()
        entry = self._entry(text)
        try:
            instances = template_instances(text, self.variant) if entry.is_template else None
            keys = text.numbered_keys() if instances is None else []
        except UnreadableNumberError as error:
            message = f"the tiling key `{error}` is not a number or a macro for one"
            raise ReadError(self._place(re.escape(str(error))), message) from None
        numbered = {key: KernelInstance((), "") for key in keys}
        return ScannedVariant(self, text, entry, numbered if instances is None else instances)

    def _preprocess(self) -> Steps[KernelText]:
        precompiled = [] if self.compiler.is_clang else ["-fpch-preprocess"]
        command = [self.compiler.path, *self.dialect.flags, *precompiled, *self.arguments]
        action = Action(
            f"find the tiling keys of {self.variant.name}",
            [*command, "-E", "-P", "entry.cpp", "-o", "kernel.i"],
            {**self.dialect.inputs, **self.inputs("#define OPKIT_SCAN", "", "")},
            ["kernel.i"],
            self.compiler.tools,
            cost=0.1,
            trace=Trace.HEADERS,
        )
        results = yield [action]
        return KernelText(results[action].path().read_text(encoding="utf-8", errors="replace"))

    @cached_property
    def dialect(self) -> Dialect:
        arch = UNITS[self.operator.unit].npu_arch
        if not arch:
            raise BeyondCpuError(f"the CPU runtime does not know the architecture of {self.operator.unit}")
        return self.compiler.kernel(arch)

    @cached_property
    def arguments(self) -> list[str]:
        entry = self.operator.kernel_entry
        self.plan.require(entry)
        folders = [*self._searched, STAND_INS]
        shipped = kernel_options(self.operator.options.compile_options, self.plan.files)
        # The path stays an argument: a file name may hold characters that #include cannot.
        return [*(f"-I{folder}" for folder in folders), "-include", "variant.h", *shipped, "-include", entry]

    def inputs(self, before_glue: str, after_glue: str, after_kernel: str) -> dict[str, Input]:
        return {
            **self._files,
            "variant.h": "\n".join([*self._macros, before_glue, _GLUE, after_glue, ""]).encode(),
            "entry.cpp": f"{after_kernel}\n".encode(),
        }

    @property
    def _searched(self) -> list[str]:
        return [f"{KERNEL_ROOT}/common", *self.operator.kernel_include_folders]

    @cached_property
    def _files(self) -> dict[str, Input]:
        stand_ins = headers.stand_ins(self._texts.values(), headers.KERNEL)
        return {
            **{name: self._without_launches(name) for name in self._texts},
            # A name such as ../x.h resolves only through a folder that exists.
            **{f"{folder}/.keep": b"" for folder in self._searched},
            **{f"{STAND_INS}/{name}": text for name, text in stand_ins.items()},
        }

    def _without_launches(self, name: str) -> Input:
        """A launcher beside the kernel is never called. With each launch blanked, it is plain C++."""
        file = self.plan.files[name]
        if isinstance(file, bytes) or "<<<" not in self._texts[name]:
            return file
        edited = Edited(
            _LAUNCH.sub(lambda found: re.sub(rb"[^\\\r\n]", b" ", found[0]), self.plan.read(name))
        )
        edited.origin = file
        return edited

    @cached_property
    def _texts(self) -> dict[str, str]:
        return source_texts(self.plan, self.plan.closure([self.operator.kernel_entry]))

    @cached_property
    def _macros(self) -> list[str]:
        macros = {"DETERMINISTIC_MODE": "0"}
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
        text = "".join([*self._texts.values(), *self.operator.options.compile_options])
        pastes = re.search(r"(DTYPE|FORMAT|ORIG)_?\s*##", text) or self._includes_unseen(text)
        return [f"#define {name} {value}" for name, value in macros.items() if pastes or name in text]

    def _includes_unseen(self, text: str) -> bool:
        """Whether a header of this machine, which the plan does not hold, may read the macros."""
        staged = set(map(posixpath.basename, self._texts))
        return any(
            not (
                posixpath.basename(name) in staged
                or headers.has_stand_in(name, headers.KERNEL)
                or is_surely_outside(name)
            )
            or name.startswith("/")
            for name in re.findall(r'#\s*include\s*["<]([^">\n]+)', text)
        )

    def _entry(self, text: KernelText) -> EntryFunction:
        name = self.operator.signature.op_interface
        entry = text.entry(name)
        if entry is None:
            hint = "CANN calls the op type in snake case, or the definition's opInterface.value."
            raise ReadError(self._place("__global__"), f"the kernel has no entry function `{name}`", hint)
        expected = self.operator.signature.kernel_parameters
        if entry.parameter_count != len(expected):
            message = f"`{name}` has {entry.parameter_count} parameters, and is called with {len(expected)}"
            raise ReadError(self._place(rf"void\s+{name}\b"), message, f"They are: {', '.join(expected)}.")
        return entry

    def _place(self, pattern: str) -> Location:
        entry = self.operator.kernel_entry
        paths = self.plan.paths
        for name in sorted(self._texts.keys() & paths.keys(), key=lambda name: (name != entry, name)):
            if found := re.search(pattern, self._texts[name]):
                return Location(paths[name], self._texts[name].count("\n", 0, found.start()) + 1)
        return Location(paths[entry])


@dataclass(frozen=True)
class ScannedVariant:
    source: VariantSource
    text: KernelText
    entry: EntryFunction
    instances: Mapping[int, KernelInstance]
    """By tiling key. Empty for a kernel that does not look at the key."""

    def compile(self, key: int, classes: TilingClasses) -> Action:
        source = self.source
        name = source.operator.signature.op_interface
        instance = self.instances.get(key, KernelInstance((), ""))
        declarations = self._tiling_struct(key, instance, classes)
        function = f"{name}<{', '.join(instance.arguments)}>" if instance.arguments else name
        if not self.entry.is_template:
            declarations += _rename_entry(name, self.entry.parameter_count)
        arguments = ", ".join(f"opkit::glue::Argument{{at[{i}]}}" for i in range(self.entry.parameter_count))
        thunk = f'extern "C" void {entry_symbol(key)}(uint8_t** at) {{ {function}({arguments}); }}'
        inputs = source.inputs(f"#define TILING_KEY_VAR {key}UL", "\n".join(declarations), thunk)
        label = (
            f"{posixpath.basename(source.operator.kernel_entry)} as {source.variant.name}, tiling key {key}"
        )
        return source.compiler.compile(
            label, source.dialect, [*source.arguments, "entry.cpp"], inputs, "kernel"
        )

    def _tiling_struct(self, key: int, instance: KernelInstance, classes: TilingClasses) -> list[str]:
        op_type = self.source.operator.op_type
        lines = [
            struct
            for name, struct in classes.structs.items()
            if "::" not in name and not self.text.defines_type(name)
        ]
        from_host = classes.registered.get(f"{op_type}_{key}") or classes.registered.get(op_type, "")
        missing = "opkit_needs_REGISTER_TILING_DEFAULT_or_REGISTER_TILING_DATA_CLASS"
        choices = [
            ("1", instance.tiling_struct),
            *self.text.registered_structs,
            ("1", from_host or missing),
        ]
        lines.append("#if 0")
        for condition, struct in choices:
            lines += [f"#elif {condition}", f"#define OPKIT_TILING_STRUCT {struct}"] if struct else []
        return [*lines, "#endif"]


def _rename_entry(name: str, parameter_count: int) -> list[str]:
    """Entries are named `cos` or `hypot`, as in libc. The number of arguments tells the two apart."""
    slots = parameter_count + _MOST_CALL_ARGUMENTS
    by_count = ("opkit_entry" if count == parameter_count else name for count in range(slots, -1, -1))
    return [
        f"#define OPKIT_BY_COUNT({', '.join(f'_{slot}' for slot in range(slots))}, name, ...) name",
        f"#define {name}(...) OPKIT_BY_COUNT(__VA_ARGS__, {', '.join(by_count)})(__VA_ARGS__)",
    ]
