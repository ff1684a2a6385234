"""What `opkit.yaml` names and the project does not have."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.diagnostics import Diagnostic, Location, Severity
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.operator_kinds import OperatorKind
from opkit.read.direct import direct_kernels
from opkit.read.discovery import list_sources
from opkit.read.project import Project


def unused_extensions(project: Project) -> Iterator[Diagnostic]:
    for base in project.config.module_extensions:
        files = [Path(file) for file in list_sources(base, recursive=True) if "_def" in Path(file).name]
        if not files:
            yield _unmatched(base, "this module extension has no definition files")
        for file in files:
            name = file.parent.parent.name if file.parent.parent != base else project.root.name
            contents = [project.read(folder) for folder in project.folders_by_name.get(name, ())]
            used = any(file in operator.extensions for read in contents for operator in read.core_operators)
            if not used and not project.read_errors([read.folder for read in contents]):
                yield _unmatched(file, "this module extension matches no operator")


def _unmatched(path: Path, message: str) -> Diagnostic:
    hint = "The path must be <extension>/<category>/<op>/op_host/<op>*_def*.cpp."
    return Diagnostic("extension-ignored", Severity.WARNING, Location(path), message, hint)


def check_settings(project: Project) -> None:
    """Options under a misspelt name would leave the operator to be built without them."""
    _check_aicpu_libraries(project)
    unmatched = [name for name in project.config.operators if name not in project.folders_by_name]
    folders = project.folders if unmatched else ()
    names = [operator.name for folder in folders for operator in project.read(folder).core_operators]
    names += (kernel.name for kernel in (direct_kernels(project.root, project.root) if unmatched else ()))
    for name in unmatched:
        if name not in names and not project.read_errors(folders):
            location = project.config.locate("operators", name)
            raise ReadError(location, f"there is no operator {name!r}", did_you_mean(name, names))


def _check_aicpu_libraries(project: Project) -> None:
    if not project.config.aicpu_libraries:
        return
    folders = [folder for folder in project.folders if (folder.path / AICPU_FOLDER).is_dir()]
    operators = (
        operator for folder in folders for operator in project.read(folder).of_kind(OperatorKind.AI_CPU)
    )
    names = {operator.definition.aicpu["opInfo"]["kernelSo"] for operator in operators}
    for name in project.config.aicpu_libraries:
        if name not in names and not project.read_errors(folders):
            location = project.config.locate("aicpu_libraries", name)
            raise ReadError(
                location, f"no AI CPU operator has the kernelSo {name!r}", did_you_mean(name, names)
            )
