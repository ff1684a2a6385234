"""All that can be said about a vendor without running any of it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from opkit.model.diagnostics import Diagnostic, Severity, unplaced
from opkit.model.errors import OpkitError
from opkit.packaging.doctor.libraries import ElfLibrary, is_library, read_library
from opkit.packaging.format import layout
from opkit.packaging.format.contents import TensorType, combinations, describe, read_ops_info, read_unit_index
from opkit.packaging.format.files import list_files
from opkit.packaging.format.manifest import ANY_ARCHITECTURE, Manifest, PackagedOperator
from opkit.packaging.format.verify import is_packaged, verify


class InspectedOperator(NamedTuple):
    packaged: PackagedOperator
    combinations: list[tuple[TensorType, ...]]
    keys: list[str]
    """The simplified keys for which the index has a kernel."""

    def document(self) -> dict[str, Any]:
        rows = [[tensor._asdict() for tensor in row] for row in self.combinations]
        return {**self.packaged._asdict(), "combinations": rows, "keys": self.keys}


class Inspection(NamedTuple):
    manifest: Manifest
    file_count: int
    operators: list[InspectedOperator]
    libraries: Mapping[str, ElfLibrary]
    problems: list[Diagnostic]

    @property
    def intact(self) -> bool:
        return all(problem.severity is not Severity.ERROR for problem in self.problems)

    def document(self) -> dict[str, Any]:
        return {
            **self.manifest.document(),
            "intact": self.intact,
            "operator_count": self.operator_count,
            "kernel_count": self.kernel_count,
            "operators": [operator.document() for operator in self.operators],
            "libraries": [library.document(name) for name, library in self.libraries.items()],
            "problems": [problem.document() for problem in self.problems],
        }

    @property
    def operator_count(self) -> int:
        return len({operator.packaged.op_type for operator in self.operators})

    @property
    def kernel_count(self) -> int:
        return sum(len(operator.packaged.kernels) for operator in self.operators)


def inspect_vendor(folder: Path) -> Inspection:
    manifest = describe(folder)
    problems = verify(folder, manifest)
    files = {name: path for name, path in list_files(folder).items() if is_packaged(name)}
    libraries = {}
    for name, path in files.items():
        if is_library(name) and os.path.isfile(path):
            try:
                libraries[name] = read_library(path)
            except OpkitError as error:
                problems.append(unplaced("vendor", Severity.WARNING, error.message))
    problems += _wrong_machines(manifest, libraries)
    try:
        operators = _operators(folder, manifest)
    except OpkitError as error:
        operators = [InspectedOperator(operator, [], []) for operator in manifest.operators]
        if all(problem.severity is not Severity.ERROR for problem in problems):
            problems.append(unplaced("vendor", Severity.ERROR, error.message))
    return Inspection(manifest, len(files), operators, libraries, problems)


def _operators(folder: Path, manifest: Manifest) -> list[InspectedOperator]:
    infos = read_ops_info(folder)
    indexes = {unit: read_unit_index(folder, unit) for unit in infos}
    return [
        InspectedOperator(
            operator,
            combinations(infos.get(operator.unit, {}).get(operator.op_type, {})),
            [key for entry in indexes.get(operator.unit, {}).get(operator.op_type, ()) for key in entry.keys],
        )
        for operator in sorted(manifest.operators, key=lambda operator: (operator.unit, operator.op_type))
    ]


def _wrong_machines(manifest: Manifest, libraries: Mapping[str, ElfLibrary]) -> list[Diagnostic]:
    hosts = manifest.architecture.split("+")
    return [
        unplaced(
            "vendor",
            Severity.ERROR,
            f"{name} is built for {library.machine}, not for {manifest.architecture}",
        )
        for name, library in libraries.items()
        if name.startswith(layout.HOST_LIBRARIES) and {library.machine, ANY_ARCHITECTURE}.isdisjoint(hosts)
    ]
