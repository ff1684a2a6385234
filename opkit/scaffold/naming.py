"""Which names CANN's generators and compilers accept."""

from __future__ import annotations

import keyword
import re
from collections import Counter

from opkit.model.aclnn import aclnn_parameters
from opkit.model.definition import Attribute, Port, Signature
from opkit.model.diagnostics import NOWHERE, Location
from opkit.model.limits import MAX_PARAMETERS
from opkit.model.names import camel_case, pascal_case, snake_case
from opkit.model.reserved import ADAPTER_VARIABLES, CPP_KEYWORDS, words
from opkit.read.signature import refusal

# A kernel's file name adds 50 characters to the op type, and the kernel compiler takes 200.
MAX_NAME_LENGTH = 100

MACROS = words("assert errno linux offsetof stderr stdin stdout unix")
# Beside those that break every adapter, these break some operators' or may in another version.
_ADAPTER_NAMES = ADAPTER_VARIABLES | words("check_op_cap json len msg platform ret_str src_file")
_ADAPTER_GLOBALS = words("""
    check_op_cap compile_op get_code_channel get_soc_spec isinstance json len list locals os para_check re
    shutil sys tuple
""")
_KERNEL_GLOBALS = words("half main std tiling workspace kernel_operator")
_HOST_CLASSES = words(
    "OpDef OpParamDef OpAttrDef OpAICoreDef OpAICoreConfig Option REQUIRED OPTIONAL DYNAMIC NULL"
)
_LAYOUT_FOLDERS = words("""
    __pycache__ build_out common examples experimental node_modules op_api op_graph op_host op_kernel
    op_kernel_aicpu test tests third_party
""")


def check_operator_names(name: str, op_type: str, location: Location = NOWHERE) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or len(name) > MAX_NAME_LENGTH:
        mended = "_".join(re.findall(r"[a-z0-9]+", snake_case(name)))[:MAX_NAME_LENGTH]
        raise refusal(
            location,
            f"{name[:120]!r} cannot be an operator's name",
            f"Use up to {MAX_NAME_LENGTH} lower-case letters, digits and underscores, and start with a "
            f"letter, as in {mended if mended[:1].isalpha() else 'op_' + (mended or 'name')}.",
        )
    if not re.fullmatch(r"[A-Z][A-Za-z0-9]*", op_type) or len(op_type) > MAX_NAME_LENGTH:
        hint = f"Use letters and digits, and start with a capital, as in {pascal_case(name)}."
        raise refusal(location, f"{op_type[:120]!r} cannot be an op type", hint)
    reasons = (
        (name in CPP_KEYWORDS | MACROS, "is reserved in C++, and the kernel function is named after it"),
        (keyword.iskeyword(name), "is a Python keyword, and CANN's adapter function is named after it"),
        (name in _ADAPTER_GLOBALS | _KERNEL_GLOBALS or op_type in _HOST_CLASSES, "is a name that CANN uses"),
        (name in _LAYOUT_FOLDERS, "is a folder with a meaning of its own in an operator tree"),
        (name.endswith(("_apt", "_910b")), "ends in a suffix that CANN's builds cut from kernel names"),
    )
    for applies, reason in reasons:
        if applies:
            raise refusal(location, f"{name!r} {reason}", f"Choose another name, such as {name}_custom.")


def check_parameter_names(signature: Signature) -> None:
    parameters = signature.parameters
    if len(parameters) > MAX_PARAMETERS:
        raise refusal(signature.location, f"there are more parameters than the limit of {MAX_PARAMETERS}")
    for parameter in parameters:
        if reason := _fault(parameter):
            word = "_".join(re.findall(r"[A-Za-z0-9]+", parameter.name))[:40]
            suffix = "tensor" if isinstance(parameter, Port) else "value"
            hint = f"Rename it, for example to {f'{word}_{suffix}' if word[:1].isalpha() else suffix}."
            raise refusal(parameter.location, f"the name {parameter.name[:120]!r} {reason}", hint)

    inputs, outputs = ({port.name for port in ports} for ports in (signature.inputs, signature.outputs))
    in_place = {id(port) for port in signature.outputs if port.name in inputs}
    seen: dict[str, str] = {}
    for parameter in parameters:
        # Kernel macros are upper case and aclnn parameters camel case: neither case nor `_` counts.
        key = parameter.name.replace("_", "").lower() + ("ref" if id(parameter) in in_place else "")
        if key in seen:
            hint = "Rename one. Only an input and its in-place output may share a name."
            raise refusal(parameter.location, f"the name {parameter.name!r} clashes with {seen[key]}", hint)
        seen[key] = f"the earlier {parameter.name!r}"

    declared = aclnn_parameters(signature)
    counts = Counter(each.name for each in declared)
    for each in declared:
        if each.source and counts[each.name] > 1 and each.source.name not in inputs & outputs:
            message = (
                f"with {each.source.name!r}, the aclnn function would have two parameters named {each.name}"
            )
            raise refusal(each.source.location, message, "Rename it. A single output is always `out` there.")


def _fault(parameter: Port | Attribute) -> str:
    name = parameter.name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or len(name) > MAX_NAME_LENGTH:
        return f"is not a letter followed by up to {MAX_NAME_LENGTH - 1} letters, digits and underscores"
    if {name, camel_case(name)} & (CPP_KEYWORDS | MACROS):
        return "is reserved in C++"
    if isinstance(parameter, Port):
        return "is a parameter that every kernel has" if camel_case(name) in ("tiling", "workspace") else ""
    if keyword.iskeyword(name):
        return "is a Python keyword, and CANN's adapter takes attributes as Python parameters"
    return "is a variable of CANN's Python adapter" if name in _ADAPTER_NAMES else ""
