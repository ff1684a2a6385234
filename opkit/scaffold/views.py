"""An operator as the templates see it: every name and declaration ready to be written."""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from opkit.model.aclnn import aclnn_parameters
from opkit.model.definition import Attribute, Port
from opkit.model.dtypes import DTYPES
from opkit.model.names import camel_case, pascal_case, snake_case
from opkit.read.signature import ATTRIBUTE_TYPES, Blueprint, example_value
from opkit.scaffold.example import Example, aclnn_example, passable_value
from opkit.scaffold.literals import cpp_literal, python_literal, wrapped

# Names that the templates use where tensors' names are in scope too.
_CPP_LOCALS = frozenset({"op", "pipe", "tilingData", "half", "start", "left", "i"})
DEFAULT_FLAGS = (
    ".DynamicCompileStaticFlag(true)",
    ".DynamicFormatFlag(true)",
    ".DynamicRankSupportFlag(true)",
    ".DynamicShapeSupportFlag(true)",
    ".NeedCheckSupportFlag(false)",
    ".PrecisionReduceFlag(true)",
)
"""What `AddConfig(unit)` sets, and an `OpAICoreConfig` of one's own does not."""
_BYTE_VIEW = "uint8_t"

_GET_LIST = "GetAttrPointer<gert::ContinuousVector>"
_FIELDS = {
    "int": ("int64_t", "Int", "GetInt"),
    "float": ("float", "Float", "GetFloat"),
    "bool": ("bool", "Bool", "GetBool"),
    "str": ("Text", "String", "GetStr"),
    "listInt": ("List<int64_t>", "ListInt", _GET_LIST),
    "listFloat": ("List<float>", "ListFloat", _GET_LIST),
    "listBool": ("List<bool>", "ListBool", _GET_LIST),
    "listListInt": ("Table", "ListListInt", "GetListListInt"),
}


def port_declaration(port: Port, owner: str, *, is_input: bool, indent: str = " " * 8) -> str:
    """The statement of an OpDef or OpAICoreConfig that declares a port."""
    inner = indent + " " * 4
    formats = [f"ge::FORMAT_{name}" for name in port.formats]
    lines = [
        f'{indent}{owner}{"Input" if is_input else "Output"}("{port.name}")',
        f"{inner}.ParamType({'VIRTUAL' if port.virtual else port.param_type.upper()})",
        wrapped(f"{inner}.DataType({{", [f"ge::{DTYPES[name].enumerator}" for name in port.dtypes], "})"),
        wrapped(f"{inner}.Format({{", formats, "})"),
    ]
    if unknown := [f"ge::FORMAT_{name}" for name in port.unknown_shape_formats]:
        lines.append(wrapped(f"{inner}.UnknownShapeFormat({{", unknown, "})"))
    return "\n".join(lines)


class TensorView:
    def __init__(self, port: Port, index: int, is_input: bool, in_place: bool, macro: str) -> None:
        self.port, self.index, self.is_input, self.in_place = port, index, is_input, in_place
        self.name, self.kind, self.dtypes, self.macro = port.name, port.param_type, port.dtypes, macro
        self.id = camel_case(port.name) + ("Ref" if in_place and not is_input else "")
        self.python = port.name
        self.type = _BYTE_VIEW
        self.as_bytes = True
        """True when no one C++ type serves the tensor on every unit, or the kernel is not told which."""

    def declaration(self, owner: str) -> str:
        # A kernel walks memory in order, so aclnn has to gather a strided view for it first.
        contiguous = "\n            .AutoContiguous()" if self.is_input and not self.in_place else ""
        return f"{port_declaration(self.port, owner, is_input=self.is_input)}{contiguous};"

    @property
    def description(self) -> str:
        kind = "" if self.kind == "required" else f"{self.kind} "
        return kind + ("input" if self.is_input else "output") + (", in place" if self.in_place else "")

    @property
    def combinations(self) -> str:
        rows = zip(self.dtypes, self.port.formats, strict=True)
        return ", ".join(dtype if layout == "ND" else f"{dtype} {layout}" for dtype, layout in rows)


class AttributeView:
    def __init__(self, attribute: Attribute, index: int) -> None:
        self.attribute, self.name, self.id = attribute, attribute.name, camel_case(attribute.name)
        self.type = next(name for name, kind in ATTRIBUTE_TYPES.items() if kind == attribute.type)
        self.is_scalar = attribute.type in ("int", "float", "bool")
        field_type, method, getter = _FIELDS[attribute.type]
        self.field = f"{field_type} {self.id}"
        self.getter = f"{getter}({index})"
        self.value = example_value(attribute.type) if attribute.required else attribute.default
        self.passed = passable_value(attribute)
        default = "" if attribute.required or self.value == () else cpp_literal(self.value)
        if default and attribute.type == "listListInt":
            # Braces alone would make {{1, 2}} one row or two, and {{}} none.
            default = "{" + ", ".join(f"std::vector<int64_t>{cpp_literal(row)}" for row in self.value) + "}"
        self.declaration = f"AttrType({'REQUIRED' if attribute.required else 'OPTIONAL'}).{method}({default})"
        self.description = "attribute"
        if not attribute.required:
            self.description += f", default `{_listed(self.value)!r}`"
        if self.passed != self.value:
            self.description += ", which aclnn cannot pass: give at least one item there"


class OperatorView:
    default_flags = DEFAULT_FLAGS

    def __init__(self, blueprint: Blueprint, cmake_call: str = "{}", *, shares_folder: bool = False) -> None:
        self.signature = signature = blueprint.signature
        self.name, self.type, self.units = blueprint.name, signature.op_type, blueprint.units
        self.is_named_apart = snake_case(self.type) != self.name
        self.case_selector = f', op="{self.name}"' if shares_folder else ""
        both = {port.name for port in signature.inputs} & {port.name for port in signature.outputs}
        places = [(port, index, True) for index, port in enumerate(signature.inputs)]
        places += [(port, index, False) for index, port in enumerate(signature.outputs)]
        self.tensors = [
            TensorView(*place, place[0].name in both, f"DTYPE_{macro}")
            for place, macro in zip(places, signature.macro_names, strict=True)
        ]
        self.inputs = self.tensors[: len(signature.inputs)]
        self.outputs = self.tensors[len(signature.inputs) :]
        self.attributes = [AttributeView(attr, index) for index, attr in enumerate(signature.attributes)]
        self.has_lists = any(tensor.kind == "dynamic" for tensor in self.tensors)
        self.has_fixed_outputs = all(tensor.kind == "required" for tensor in self.outputs)
        # op_build has no type for a list of lists, and declares an optional in-place tensor twice.
        parameters = aclnn_parameters(signature)
        is_distinct = len({parameter.name for parameter in parameters}) == len(parameters)
        self.has_aclnn = is_distinct and all(parameter.c_type for parameter in parameters)
        aclnn_type = "aclnn" if self.has_aclnn else "aclnn_exclude"
        self.cmake_call = cmake_call.replace("{}", f"OPTYPE {self.name} ACLNNTYPE {aclnn_type}")

        names = {parameter.name for parameter in signature.parameters}
        self.numpy = unused_name("np", names)
        for tensor in self.tensors:
            if tensor.id in _CPP_LOCALS | {self.name}:
                tensor.id = unused_name(tensor.id, {other.id for other in self.tensors}, "Tensor")
            if keyword.iskeyword(tensor.name):
                tensor.python = unused_name(tensor.name, names)
        self.addresses = [f"GM_ADDR {tensor.id}" for tensor in self.tensors]
        self.type_parameters = self._assign_types()
        """The kernel's template parameters, each with the macro that the entry passes for it."""

    @staticmethod
    def call(function: str, arguments: Sequence[str]) -> str:
        return wrapped(f"{function}(", arguments, ")")

    @cached_property
    def example(self) -> Example | None:
        return aclnn_example(self.signature) if self.has_aclnn else None

    @property
    def reference_parameters(self) -> str:
        keywords = ["*", *(attr.name for attr in self.attributes)] if self.attributes else []
        return ", ".join([*(tensor.python for tensor in self.inputs), *keywords])

    @cached_property
    def attribute_values(self) -> list[dict[str, Any]]:
        """What the test passes: the defaults, then other values for the numbers, to show that they arrive."""
        required = {
            attr.name: attr.passed
            for attr in self.attributes
            if attr.attribute.required or attr.passed != attr.value
        }
        others = {
            attr.name: _another(attr.value)
            for attr in self.attributes
            if attr.is_scalar and not attr.attribute.required
        }
        return [required, required | others] if others else [required]

    @property
    def attribute_sets(self) -> str:
        sets = [{name: _listed(value) for name, value in values.items()} for values in self.attribute_values]
        return python_literal(sets) if any(sets) else ""

    @cached_property
    def dtype_rules(self) -> list[tuple[TensorView, list[tuple[str, str]]]]:
        """For each output, conditions with the dtype that they give; the last has no condition.

        Empty when the required inputs do not decide every output's dtype.
        """
        deciding = [tensor for tensor in self.inputs if tensor.kind != "optional"]
        rules = [(output, self._dtype_rule(output, deciding)) for output in self.outputs]
        return rules if all(rule for _, rule in rules) else []

    def _dtype_rule(self, output: TensorView, deciding: list[TensorView]) -> list[tuple[str, str]]:
        for tensor in deciding:
            if tensor.dtypes == output.dtypes:
                return [("", self._input_dtype(tensor))]
        for tensors in (*([tensor] for tensor in deciding), deciding):
            keys = [tuple(tensor.dtypes[row] for tensor in tensors) for row in range(len(output.dtypes))]
            table = dict(zip(keys, output.dtypes, strict=True))
            if [table[key] for key in keys] == list(output.dtypes):
                usual = output.dtypes[0]
                cases = [(self._test(tensors, key), dtype) for key, dtype in table.items() if dtype != usual]
                return [(test, f"ge::{DTYPES[dtype].enumerator}") for test, dtype in [*cases, ("", usual)]]
        return []

    def _test(self, tensors: Iterable[TensorView], dtypes: Iterable[str]) -> str:
        pairs = zip(map(self._input_dtype, tensors), dtypes, strict=True)
        return " &&\n        ".join(f"{getter} == ge::{DTYPES[dtype].enumerator}" for getter, dtype in pairs)

    def _input_dtype(self, tensor: TensorView) -> str:
        if tensor.kind == "dynamic":
            return f"context->GetDynamicInputDataType({tensor.index}, 0)"
        shifts = any(earlier.kind != "required" for earlier in self.inputs[: tensor.index])
        return f"context->Get{'Required' if shifts else ''}InputDataType({tensor.index})"

    def _assign_types(self) -> dict[str, str]:
        """Tensors whose dtypes agree in every row share a type. An optional tensor may have no macro."""
        owners: dict[tuple[str, ...], TensorView] = {}
        typed = [tensor for tensor in self.tensors if all(map(_is_plain, tensor.dtypes))]
        for tensor in typed:
            if tensor.kind != "optional":
                owners.setdefault(tensor.dtypes, tensor)
        names = {
            dtypes: f"{pascal_case(owner.id)}Dtype" if len(owners) > 1 else "T"
            for dtypes, owner in owners.items()
        }
        for tensor in typed:
            if tensor.dtypes in names or len(set(tensor.dtypes)) == 1:
                tensor.type = names.get(tensor.dtypes) or DTYPES[tensor.dtypes[0]].cpp
                tensor.as_bytes = False
        return {names[dtypes]: owner.macro for dtypes, owner in owners.items()}


def unused_name(name: str, taken: Iterable[str], suffix: str = "_") -> str:
    taken = set(taken)
    while name in taken:
        name += suffix
    return name


def _is_plain(dtype: str) -> bool:
    return DTYPES[dtype].bits >= 8 and not dtype.startswith(("complex", "float8", "hifloat"))


def _another(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value - 1 if value > 2 else value + 1
    return value / 2 if value else 0.5


def _listed(value: Any) -> Any:
    return [_listed(item) for item in value] if isinstance(value, tuple) else value
