"""Which file is an operator's kernel on a unit, and the options that it is compiled with."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opkit.model import fs
from opkit.model.kernels import KernelOptions
from opkit.model.project import KernelDeclaration, Operator
from opkit.model.units import UNITS
from opkit.read.declaration import impl_modes
from opkit.read.discovery import definition_stem
from opkit.read.key_ini import read_key_mode
from opkit.read.project import Project


def kernel_entry(operator: Operator, unit: str) -> Path:
    """The entry file, which need not exist."""
    kernels = next(kernel_folders(operator))
    for declared in _declarations(operator, unit):
        if declared.entry:
            return Path(os.path.normpath(kernels / declared.entry))
    op_file = operator.definition.units.get(unit, operator.definition.base).op_file
    name = f"{op_file}.cpp"
    architecture = UNITS[unit].arch_folder if unit in UNITS else ""
    # As in DrivingSDK, a definition in an architecture folder goes with the kernel in the same one.
    paired = operator.definition.location.path.parent.name == architecture
    places = (architecture, "") if paired else ("", architecture, op_file)
    candidates = (folder / place / name for folder in kernel_folders(operator) for place in places)
    return next(filter(fs.isfile, candidates), kernels / name)


def kernel_folders(operator: Operator) -> Iterator[Path]:
    """Where an operator's kernel files may be. DrivingSDK's build pools those of all its folders."""
    folder = operator.folder
    is_old_layout = "ophost" in operator.definition.location.path.parts[len(folder.path.parts) :]
    yield (
        folder.path
        if is_old_layout and not fs.isdir(f"{folder.path}/op_kernel")
        else folder.path / "op_kernel"
    )
    if folder.category and not definition_stem(operator.definition.location.path):
        yield from fs.glob(folder.path.parent, "*/op_kernel")


def kernel_options(project: Project, operator: Operator, unit: str) -> KernelOptions:
    """`opkit.yaml` wins over CMake calls, and those over the ini file and the repository's tables."""
    declarations = _declarations(operator, unit)
    options: dict[str, Any] = next(
        (dict(item.options) for item in declarations if "key_mode" in item.options), {}
    )
    if not options:
        options = project.tables.options(operator.op_type, unit)
        options |= impl_modes(options["impl_mode"])
        options["key_mode"] = read_key_mode(operator.key_ini(unit), operator.op_type)
    for declared in declarations:
        if "key_mode" not in declared.options:
            options["compile_options"] += declared.options.get("compile_options", ())
    for key, value in project.config.operators.get(operator.name, {}).items():
        if key == "impl_mode":
            options |= impl_modes(value)
        elif key in options:
            options[key] = tuple(value) if isinstance(value, list) else value
    return KernelOptions(**options)


def _declarations(operator: Operator, unit: str) -> list[KernelDeclaration]:
    """Those that cover the operator on this unit: first those that name the unit."""
    own = [item for item in operator.declaration.kernels if item.op_type in ("", operator.op_type)]
    return [item for item in own if unit in item.units] + [item for item in own if not item.units]
