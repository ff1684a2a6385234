"""The C signatures of the aclnn functions that `op_build` generates for an operator."""

from __future__ import annotations

from typing import NamedTuple

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.names import camel_case, snake_case

_ATTRIBUTE_TYPES = {
    "int": "int64_t",
    "bool": "bool",
    "float": "double",
    "str": "char *",
    "listInt": "const aclIntArray *",
    "listFloat": "const aclFloatArray *",
    "listBool": "const aclBoolArray *",
}
GENERATED_PREFIXES = {"aclnn": "aclnn", "aclnn_inner": "aclnnInner"}
"""By each aclnn type for which `op_build` writes functions, how their names begin."""
_ARRAY_TYPES = {"float32": "const aclFloatArray *", "bool": "const aclBoolArray *"}


class Parameter(NamedTuple):
    c_type: str
    name: str
    role: str = ""
    """`input`, `attribute` or `output`. Empty for the workspace size and the executor."""
    source: Port | Attribute | None = None


def aclnn_parameters(base: Signature, version: int = 0, as_tensors: bool = False) -> tuple[Parameter, ...]:
    """The parameters of `aclnn<Type>GetWorkspaceSize`, from a definition's base signature.

    With `as_tensors` they are those of the `Tensor` variant, which takes value-dependent inputs as tensors.
    A `listListInt` attribute, for which `op_build` generates nothing, has an empty C type.
    """
    inputs, outputs = ({port.name for port in ports} for ports in (base.inputs, base.outputs))
    is_resized = any(port.shape_depends_on_compute for port in base.outputs)
    parameters = []
    for port in base.inputs:
        name = camel_case(port.name) + ("Ref" if port.name in outputs else "") + _optional(port)
        if port.value_depend and not as_tensors:
            c_type = _ARRAY_TYPES.get(port.dtypes[0] if port.dtypes else "", "const aclIntArray *")
        else:
            c_type = _tensor_type(port, name, is_resized)
        parameters.append(Parameter(c_type, name, "input", port))
    for attribute in base.attributes:
        is_nullable = not attribute.required and attribute.type not in ("int", "bool", "float")
        name = camel_case(attribute.name) + ("Optional" if is_nullable else "")
        parameters.append(Parameter(_ATTRIBUTE_TYPES.get(attribute.type, ""), name, "attribute", attribute))
    for port in base.outputs:
        if port.name in inputs:
            name = camel_case(port.name) + "Ref"
        else:
            name = "out" if len(base.outputs) == 1 else camel_case(port.name) + "Out"
        name += _optional(port)
        if not name.endswith("Ref"):
            parameters.append(Parameter(_tensor_type(port, name, is_resized), name, "output", port))
    return (
        *(parameter for parameter in parameters if parameter.source and parameter.source.version <= version),
        Parameter("uint64_t *", "workspaceSize"),
        Parameter("aclOpExecutor **", "executor"),
    )


def aclnn_functions(base: Signature, prefix: str = "aclnn") -> dict[str, tuple[Parameter, ...]]:
    """Each `...GetWorkspaceSize` function by name: the plain one, then the `Tensor` and `V<n>` variants."""
    versions = {
        0,
        *(port.version for port in base.inputs),
        *(attribute.version for attribute in base.attributes),
    }
    functions = {}
    for version in sorted(versions):
        name = f"{prefix}{base.op_type}{f'V{version}' if version else ''}"
        functions[f"{name}GetWorkspaceSize"] = aclnn_parameters(base, version)
        if any(port.value_depend for port in base.inputs):
            functions[f"{name}TensorGetWorkspaceSize"] = aclnn_parameters(base, version, as_tensors=True)
    return functions


def _optional(port: Port) -> str:
    return "Optional" if port.param_type == "optional" else ""


def _tensor_type(port: Port, name: str, is_resized: bool) -> str:
    if port.scalar:
        return "const aclScalarList *" if port.scalar == "list" else "const aclScalar *"
    if port.param_type == "dynamic":
        return ("const " if not name.endswith("Ref") else "") + "aclTensorList *"
    return ("const " if not name.endswith("Ref") and not is_resized else "") + "aclTensor *"


def generated_headers(base: Signature, aclnn_type: str) -> list[str]:
    """The API headers that `op_build` writes: one for each version of the signature."""
    prefix = GENERATED_PREFIXES.get(aclnn_type)
    if prefix is None:
        return []
    versions = sorted(
        {0, *(port.version for port in base.inputs), *(item.version for item in base.attributes)}
    )
    stem = f"{prefix}_{snake_case(base.op_type)}"
    return [f"{stem}_v{version}.h" if version else f"{stem}.h" for version in versions]
