"""What rules look at. Each kind of subject has a stage, with which a rule registers."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import starmap, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opkit.checks.coverage import Coverage, match_rows
from opkit.checks.registry import ERROR, WARNING, RuleStage
from opkit.model.definition import Definition, Port, Signature
from opkit.model.diagnostics import Location, Severity
from opkit.model.kernels import Kernel, Tensor
from opkit.model.keys import KeyScheme, NoKey, key_bodies, key_scheme
from opkit.model.project import EXPERIMENTAL, SCRIPTS, Folder, Operator
from opkit.read.binary_json import BinaryDocument
from opkit.read.discovery import list_sources
from opkit.read.json_document import Keys
from opkit.read.key_ini import KeyIni
from opkit.read.text import read_bytes

if TYPE_CHECKING:
    from opkit.read.project import Project

BINARY_SUFFIX = "_binary.json"
INI_SUFFIX = "_simplified_key.ini"
SIDES = ("inputs", "outputs")


class ConfigFile(NamedTuple):
    """A binary JSON or a key ini, and what it belongs to as far as that is known."""

    path: Path
    folder: Folder | None = None
    operator: Operator | None = None
    root: Path | None = None
    is_orphan: bool = False
    """Its folder has kernels and was read in full, and no operator there is this file's."""

    @property
    def is_ini(self) -> bool:
        return self.path.suffix.lower() == ".ini"

    @property
    def unit(self) -> str:
        return self.path.parent.name

    @property
    def signature(self) -> Signature | None:
        return self.operator.definition.units.get(self.unit) if self.operator else None


class Slot(NamedTuple):
    """A tensor of an entry."""

    entry: int
    side: str
    position: int
    tensor: Tensor

    def keys(self, *field: str) -> Keys:
        return (
            "op_list",
            self.entry,
            self.side,
            self.position,
            *([0] if self.tensor.is_list else []),
            *field,
        )


class Collision(NamedTuple):
    """Two entries with one key. The runtime only ever finds the first."""

    first: int
    later: int
    key: str


class BinaryFile:
    """A binary JSON that has the schema's shape."""

    def __init__(
        self, project: Project, config: ConfigFile, document: BinaryDocument, key_mode: int | None
    ) -> None:
        self.project = project
        self.config = config
        self.operator = config.operator
        self.signature = config.signature
        self.data = document.data
        self.op_type: str = document.data["op_type"]
        self.kernels = document.kernels
        self.key_mode = key_mode

    @cached_property
    def index_severity(self) -> Severity:
        """Of a fault that spoils `binary_info_config.json`, which a hand-written API does not read."""
        operator = self.operator
        is_built = operator and self.signature and self.config.path == operator.binary_json(self.config.unit)
        return ERROR if operator and is_built and has_generated_api(operator) else WARNING

    @cached_property
    def slots(self) -> list[Slot]:
        return [
            Slot(entry, side, position, tensor)
            for entry, kernel in enumerate(self.kernels)
            for side, tensors in zip(SIDES, (kernel.inputs, kernel.outputs), strict=False)
            for position, tensor in enumerate(tensors)
            if tensor
        ]

    @cached_property
    def distinct_slots(self) -> list[Slot]:
        """The first of all tensors that are written alike at one position. Most rules need no more."""
        distinct = []
        for side in SIDES:
            columns = zip_longest(*(kernel.entry[side] for kernel in self.kernels))
            for position, column in enumerate(columns):
                seen: list[object] = [None]
                for entry, written in enumerate(column):
                    if written not in seen:
                        # A column of thousands of different tensors must not take quadratic time.
                        seen[1:] = [written, *seen[1:16]]
                        distinct.append(
                            Slot(entry, side, position, getattr(self.kernels[entry], side)[position])
                        )
        return sorted(distinct, key=itemgetter(0))

    @cached_property
    def bound(self) -> dict[int, Kernel]:
        """The entries whose tensors pair off with the definition's."""
        signature = self.signature
        return {
            index: kernel
            for index, kernel in enumerate(self.kernels)
            if signature and binds(kernel, signature)
        }

    def port(self, slot: Slot) -> Port | None:
        if self.signature is None or slot.entry not in self.bound:
            return None
        return ports_of(self.signature, slot.side)[slot.position]

    def faulty_slots(
        self, is_faulty: Callable[[Slot, Port | None], object]
    ) -> list[tuple[Slot, Port | None]]:
        """Every tensor that fails a test. A clean file pays only for its distinct tensors."""
        if not any(starmap(is_faulty, self._sample)):
            return []
        return [(slot, self.port(slot)) for slot in self.slots if is_faulty(slot, self.port(slot))]

    @cached_property
    def _sample(self) -> list[tuple[Slot, Port | None]]:
        slots = self.distinct_slots if len(self.bound) in (0, len(self.kernels)) else self.slots
        return [(slot, self.port(slot)) for slot in slots]

    @cached_property
    def schemes(self) -> list[KeyScheme | NoKey]:
        return [key_scheme(kernel, self.key_mode) for kernel in self.kernels]

    @cached_property
    def collisions(self) -> list[Collision]:
        if len(self.kernels) < 2:
            return []
        owners: dict[str, int] = {}
        found: dict[tuple[int, int], Collision] = {}
        for index, (kernel, scheme) in enumerate(zip(self.kernels, self.schemes, strict=False)):
            for key in key_bodies(kernel, scheme) if isinstance(scheme, KeyScheme) else ():
                first = owners.setdefault(key, index)
                # Keys with a format that the compiler has no code for are not what the runtime compares.
                if first != index and (kernel.custom_key or "None" not in key):
                    found.setdefault((first, index), Collision(first, index, key))
        return list(found.values())

    @cached_property
    def coverage(self) -> Coverage | None:
        """None where entries cannot be compared with rows: custom keys mean what the operator's code says."""
        if not self.signature or len(self.bound) != len(self.kernels) or not self.kernels:
            return None
        if any(kernel.custom_key for kernel in self.kernels):
            return None
        return match_rows(self.signature, self.kernels)


class IniFile(NamedTuple):
    config: ConfigFile
    ini: KeyIni
    op_type: str
    """Empty when neither a definition nor a binary JSON gives it."""
    key_mode: int | None
    """The one that the build uses, wherever it is set."""


class OperatorUnits(NamedTuple):
    project: Project
    operator: Operator
    units: Sequence[str]
    opp: Path | None
    """The `opp` folder of the installed CANN."""
    entries: Mapping[str, Path]
    """The kernel's entry file, for each of the units for which it exists."""
    is_selected: bool
    """Whether it is about to be packaged."""

    @property
    def source_severity(self) -> Severity:
        """Of a fault in the sources. Drafts and templates must not fail the validation of a whole tree."""
        is_draft = self.operator.folder.area in (EXPERIMENTAL, SCRIPTS)
        return WARNING if is_draft and not self.is_selected else ERROR


class DefinitionUse(NamedTuple):
    """A definition, and what CANN's generators make of it."""

    definition: Definition
    generates_api: bool
    compiled_units: Sequence[str]
    """The units that are being checked and have a kernel."""


class Registration(NamedTuple):
    """What the comparison of operators needs to know of each."""

    op_type: str
    location: Location
    area: str
    units: tuple[str, ...]
    is_selected: bool = False
    """Whether it is about to be packaged with the others."""


PLACEMENT: RuleStage[ConfigFile] = RuleStage()
JSON_TEXT: RuleStage[BinaryDocument] = RuleStage()
BINARY: RuleStage[BinaryFile] = RuleStage()
INI: RuleStage[IniFile] = RuleStage()
DEFINITION: RuleStage[DefinitionUse] = RuleStage()
OPERATOR: RuleStage[OperatorUnits] = RuleStage()
PACKAGE: RuleStage[Sequence[Registration]] = RuleStage()


def has_generated_api(operator: Operator) -> bool:
    """An inner API counts unless the operator's own API launches the kernel without it."""
    if operator.aclnn_type != "aclnn_inner":
        return operator.aclnn_type == "aclnn"
    folders = (operator.folder.path / "op_api", operator.folder.path / "op_host" / "op_api")
    sources = [Path(source) for folder in folders for source in list_sources(folder, recursive=True)]
    return not sources or any(_names(source, f"aclnnInner{operator.op_type}") for source in sources)


def _names(path: Path, function: str) -> bool:
    from opkit.read.cpp.outline import outline

    content = read_bytes(path)
    name = re.compile(function.encode() + rb"(?:V\d+)?(?:Tensor)?(?:GetWorkspaceSize)?\b")
    return bool(name.search(content) and name.search(outline(path, content).text))


def ports_of(signature: Signature, side: str) -> tuple[Port, ...]:
    return signature.inputs if side == "inputs" else signature.outputs


def binds(kernel: Kernel, signature: Signature) -> bool:
    entry = kernel.entry
    return len(entry["inputs"]) == len(signature.inputs) and len(entry["outputs"]) == len(signature.outputs)
