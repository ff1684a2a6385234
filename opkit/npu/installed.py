"""The installed vendor that provides an operator, and its aclnn functions."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from opkit.model.aclnn import GENERATED_PREFIXES, Parameter, aclnn_functions
from opkit.model.definition import Signature
from opkit.model.errors import OpkitError
from opkit.npu.acl import DeviceError, load_library
from opkit.npu.aclnn import AclnnFunctions, first_function
from opkit.packaging.format import layout
from opkit.packaging.format.contents import read_ops_info
from opkit.packaging.format.loader import SEARCH_PATH
from opkit.packaging.install.search_path import opp_folder, search_order
from opkit.read.cpp.comments import blank_comments

_REINSTALL = "Package and install it again."


def find_provider(op_type: str) -> Path:
    """The first vendor in CANN's order. A built-in operator of that name never counts."""
    searched = [entry.folder for entry in search_order(opp_folder())]
    for folder in searched:
        if any(op_type in by_type for by_type in read_ops_info(folder).values()):
            return folder
    places = f"Searched: {', '.join(map(str, searched))}." if searched else f"{SEARCH_PATH} names no vendor."
    raise OpkitError(
        f"{op_type} is not installed",
        f"Run `opkit package` and `opkit install`, and source the vendor's {layout.SET_ENV}. {places}",
    )


def choose_function(
    vendor: Path, base: Signature, aclnn_type: str, as_tensors: bool = False
) -> tuple[str, Sequence[Parameter]]:
    """The newest version, which has every parameter. A call that the installed header denies could crash."""
    prefix = GENERATED_PREFIXES.get(aclnn_type, "aclnn")
    functions = aclnn_functions(base, prefix)
    has_variants = any(port.value_depend for port in base.inputs)
    name, parameters = list(functions.items())[-2 if has_variants and not as_tensors else -1]
    if unsupported := [parameter.name for parameter in parameters if not parameter.c_type]:
        raise OpkitError(f"aclnn has no type for the attribute {unsupported[0]} of {base.op_type}")
    declared = _declared_parameters(vendor, name)
    expected = [(_bare(parameter.c_type), parameter.name) for parameter in parameters]
    if aclnn_type == "aclnn_exclude" and declared != expected:
        message = f"the aclnn interface of {base.op_type} is written by hand, and differs from its definition"
        raise OpkitError(message, "opkit can call only the interface that op_build would generate.")
    if declared is not None and not _agree(declared, expected):
        lines = [
            f"  {label}: {_spelled(items)}"
            for label, items in (("installed", declared), ("expected", expected))
        ]
        raise OpkitError(
            "\n".join([f"{name} in {vendor} does not fit the operator's definition", *lines]), _REINSTALL
        )
    return name.removesuffix(first_function("", as_tensors)), parameters


def load_functions(
    vendor: Path, name: str, parameters: Sequence[Parameter], as_tensors: bool = False
) -> AclnnFunctions:
    path = vendor / layout.API_LIBRARY
    if not path.exists():
        raise DeviceError(
            f"{vendor} has no {layout.API_LIBRARY}", "Install a package that was built with CANN."
        )
    library = load_library(os.path.abspath(path))
    for symbol in (first_function(name, as_tensors), name):
        if not hasattr(library, symbol):
            raise DeviceError(f"{path} has no {symbol}", _REINSTALL)
    return AclnnFunctions(name, parameters, library, as_tensors)


def _declared_parameters(vendor: Path, function: str) -> list[tuple[str, str]] | None:
    for header in sorted((vendor / layout.API_HEADERS).rglob("*.h")):
        content = header.read_bytes()
        text = (
            blank_comments(header, content)[1].decode(errors="replace")
            if function.encode() in content
            else ""
        )
        if found := re.search(rf"\b{function}\s*\(([^)]*)\)", text):
            pairs = re.findall(r"([^,]*[\s*])(\w+)\s*(?:,|$)", found[1])
            return [(_bare(kind), name) for kind, name in pairs]
    return None


def _agree(declared: Sequence[tuple[str, str]], expected: Sequence[tuple[str, str]]) -> bool:
    """A parameter may have been renamed, but not moved."""
    names = {name for _, name in declared}
    return len(declared) == len(expected) and all(
        ours[0] == theirs[0] and (ours[1] == theirs[1] or ours[1] not in names)
        for ours, theirs in zip(expected, declared, strict=True)
    )


def _bare(c_type: str) -> str:
    return re.sub(r"\bconst\b|\s", "", c_type)


def _spelled(parameters: Sequence[tuple[str, str]]) -> str:
    return ", ".join(f"{kind} {name}" for kind, name in parameters)
