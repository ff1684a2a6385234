"""A kernel variant, compiled once for each tiling key as on the device."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from opkit.actions.graph import Action
from opkit.cpu.compile.argument_lookup import declare_found_by_argument
from opkit.cpu.compile.compiler import Compiler, Dialect
from opkit.cpu.compile.host import TilingClasses
from opkit.cpu.compile.kernel_files import KernelFiles
from opkit.cpu.compile.scan import (
    KERNEL_TYPES,
    EntryFunction,
    KernelText,
    UnknownKernelTypeError,
    UnreadableNumberError,
)
from opkit.cpu.compile.sides import (
    CUBE_SIDE,
    MIXED,
    VECTOR_ONLY,
    Cores,
    cores_of_objects,
    cores_of_type,
    may_use_cube,
    seal_off,
)
from opkit.cpu.compile.steps import Steps
from opkit.cpu.compile.template_keys import KernelInstance, template_instances
from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import BeyondCpuError, ReadError
from opkit.model.units import UNITS

_MOST_CALL_ARGUMENTS = 12
PLAIN_INSTANCE = KernelInstance((), "")


def entry_symbol(key: int) -> str:
    return f"opkit_kernel_{key}"


def cube_entry_symbol(key: int) -> str:
    return f"opkit_cube_kernel_{key}"


def ratio_symbol(key: int) -> str:
    """Of a constant: how many vector cores start beside each cube core."""
    return f"opkit_task_ratio_{key}"


@dataclass(frozen=True)
class VariantSource:
    compiler: Compiler
    files: KernelFiles

    def scan(self) -> Steps[ScannedVariant]:
        text = yield from self._preprocess()
        entry = self._entry(text)
        with _placing_refusals(self.files):
            instances = template_instances(text, self.files.variant) if entry.is_template else None
            keys = text.numbered_keys() if instances is None else []
        numbered = dict.fromkeys(keys, PLAIN_INSTANCE)
        return ScannedVariant(self, text, entry, numbered if instances is None else instances)

    def _preprocess(self) -> Steps[KernelText]:
        name, inputs = (
            f"find the tiling keys of {self.files.variant.name}",
            self.files.inputs("#define OPKIT_SCAN", "", ""),
        )
        action = self.compiler.preprocess(name, self.dialect, [*self.arguments, "entry.cpp"], inputs)
        results = yield [action]
        return KernelText(results[action].path().read_text(encoding="utf-8", errors="replace"))

    @cached_property
    def dialect(self) -> Dialect:
        arch = UNITS[self.files.operator.unit].npu_arch
        if not arch:
            raise BeyondCpuError(
                f"the CPU runtime does not know the architecture of {self.files.operator.unit}"
            )
        return self.compiler.kernel(arch)

    @cached_property
    def arguments(self) -> list[str]:
        # The path stays an argument: a file name may hold characters that #include cannot.
        return [*self.files.arguments, "-include", self.files.operator.kernel_entry]

    def _entry(self, text: KernelText) -> EntryFunction:
        name = self.files.operator.signature.op_interface
        entry = text.entry(name)
        if entry is None:
            hint = "CANN calls the op type in snake case, or the definition's opInterface.value."
            raise ReadError(
                self.files.place("__global__"), f"the kernel has no entry function `{name}`", hint
            )
        expected = self.files.operator.signature.kernel_parameters
        if len(entry.parameters) != len(expected):
            message = f"`{name}` has {len(entry.parameters)} parameters, and is called with {len(expected)}"
            raise ReadError(
                self.files.place(rf"void\s+{name}\b"), message, f"They are: {', '.join(expected)}."
            )
        return entry


@dataclass(frozen=True)
class ScannedVariant:
    source: VariantSource
    text: KernelText
    entry: EntryFunction
    instances: Mapping[int, KernelInstance]
    """By tiling key, in the order of the source. Empty for a kernel that does not look at the key."""

    @property
    def function(self) -> str:
        """The entry's name after preprocessing."""
        return self.source.files.operator.signature.op_interface if self.entry.is_template else "opkit_entry"

    def cores(self, key: int, classes: TilingClasses) -> Steps[Cores]:
        files = self.source.files
        architecture = UNITS[files.operator.unit].architecture
        with _placing_refusals(files):
            stated = self.instances.get(key, PLAIN_INSTANCE).kernel_type or self.text.kernel_type(key)
        if not architecture or not architecture.split_cores:
            return VECTOR_ONLY
        if stated or not may_use_cube(files.texts.values()):
            return cores_of_type(stated)
        if self.text.registers_matmul_client:
            return MIXED
        # CANN looks at the first key alone, and starts the same cores for all.
        sides = self.compile(next(iter(self.instances), 0), classes, MIXED)
        results = yield sides
        return cores_of_objects(*(results[side].path() for side in sides))

    def compile(self, key: int, classes: TilingClasses, cores: Cores) -> list[Action]:
        """An object for the vector cores and one for the cube cores, where they start."""
        sides = []
        if cores.vectors:
            sides.append(self._compile_side(key, classes, entry_symbol(key), ""))
        if cores.has_cube:
            ratio = f'extern "C" const uint32_t {ratio_symbol(key)} = {1 if cores.vectors == 1 else 2};'
            sides.append(self._compile_side(key, classes, cube_entry_symbol(key), ratio))
        return sides

    def sealed(self, key: int, sides: Iterable[Action]) -> list[Action]:
        kept = [symbol(key) for symbol in (entry_symbol, cube_entry_symbol, ratio_symbol)]
        return [seal_off(self.source.compiler, side, kept) for side in sides]

    def _compile_side(self, key: int, classes: TilingClasses, symbol: str, ratio: str) -> Action:
        """Only the cube's side holds the ratio."""
        source = self.source
        name = source.files.operator.signature.op_interface
        instance = self.instances.get(key, PLAIN_INSTANCE)
        declarations = declare_tiling_struct(source.files.operator.op_type, self.text, key, instance, classes)
        declarations.append(self._found_by_argument)
        function = f"{name}<{', '.join(instance.arguments)}>" if instance.arguments else name
        if not self.entry.is_template:
            declarations += _rename_entry(name, len(self.entry.parameters))
        arguments = ", ".join(f"opkit::glue::Argument{{at[{i}]}}" for i in range(len(self.entry.parameters)))
        thunk = f'extern "C" void {symbol}(uint8_t** at) {{ {function}({arguments}); }}\n{ratio}'
        inputs = source.files.inputs(f"#define TILING_KEY_VAR {key}UL", "\n".join(declarations), thunk)
        entry = posixpath.basename(source.files.operator.kernel_entry)
        label = f"{entry} as {source.files.variant.name}, tiling key {key}"
        options = [*source.arguments, "entry.cpp"]
        if ratio:
            label, options = f"{label}, for the cube core", [CUBE_SIDE, *options]
        return source.compiler.compile(label, source.dialect, options, inputs, "kernel")

    @cached_property
    def notes(self) -> list[Diagnostic]:
        """Names mean nothing to CANN, but one that stands in another's place often explains a failure."""
        signature = self.source.files.operator.signature
        expected = [_plain_name(name) for name in signature.kernel_parameters]
        given = [_plain_name(name) for name in self.entry.parameters]
        for index, name in enumerate(given):
            if name != expected[index] and expected.count(name) == 1 and expected[index] in given:
                message = (
                    f"the parameter `{self.entry.parameters[index]}` is given "
                    f"{signature.kernel_parameters[index]}; "
                    f"the order is {', '.join(signature.kernel_parameters)}"
                )
                place = self.source.files.place(rf"void\s+{signature.op_interface}\b")
                return [Diagnostic("entry-parameters", Severity.NOTE, place, message)]
        return []

    @cached_property
    def _found_by_argument(self) -> str:
        return declare_found_by_argument(self.text)


@contextmanager
def _placing_refusals(files: KernelFiles) -> Iterator[None]:
    try:
        yield
    except UnreadableNumberError as error:
        message = f"the tiling key `{error}` is not a number or a macro for one"
        raise ReadError(files.place(re.escape(str(error))), message) from None
    except UnknownKernelTypeError as error:
        place = files.place(rf"KERNEL_(TASK_)?TYPE\w*\s*\(.*{re.escape(str(error))}")
        hint = f"The types are {', '.join(KERNEL_TYPES.values())}."
        raise ReadError(place, f"`{error}` is no kernel type", hint) from None


def declare_tiling_struct(
    op_type: str, text: KernelText, key: int, instance: KernelInstance, classes: TilingClasses
) -> list[str]:
    lines = [
        struct for name, struct in classes.structs.items() if "::" not in name and not text.defines_type(name)
    ]
    if "ASCENDC_TPL_TILING_STRUCT_SEL" in text.text:
        # Other keys may select a larger struct than any that this one registers.
        lines.append("OPKIT_REGISTER_SIZE(__COUNTER__, INT32_MAX)")
    from_host = classes.registered.get(f"{op_type}_{key}") or classes.registered.get(op_type, "")
    missing = "opkit_needs_REGISTER_TILING_DEFAULT_or_REGISTER_TILING_DATA_CLASS"
    choices = [("1", instance.tiling_struct), *text.registered_structs, ("1", from_host or missing)]
    lines.append("#if 0")
    for condition, struct in choices:
        lines += [f"#elif {condition}", f"#define OPKIT_TILING_STRUCT {struct}"] if struct else []
    return [*lines, "#endif"]


def _plain_name(name: str) -> str:
    return re.sub(r"gm$", "", name.lower().replace("_", ""))


def _rename_entry(name: str, parameter_count: int) -> list[str]:
    """Entries are named `cos` or `hypot`, as in libc. The number of arguments tells the two apart."""
    slots = parameter_count + _MOST_CALL_ARGUMENTS
    by_count = ("opkit_entry" if count == parameter_count else name for count in range(slots, -1, -1))
    return [
        f"#define OPKIT_BY_COUNT({', '.join(f'_{slot}' for slot in range(slots))}, name, ...) name",
        f"#define {name}(...) OPKIT_BY_COUNT(__VA_ARGS__, {', '.join(by_count)})(__VA_ARGS__)",
    ]
