"""The AI CPU operators of a folder: each is described in `op_kernel_aicpu`, by an `OpDef` or by JSON."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from opkit.model import fs
from opkit.model.aicpu import AICPU_FOLDER, DEFAULT_OP_INFO, FRAMEWORK_ENTRY, Description
from opkit.model.definition import Attribute, Definition, Port, Signature
from opkit.model.diagnostics import Diagnostic, Location, Severity
from opkit.model.dtypes import DTYPES
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.limits import MAX_SOURCE_BYTES
from opkit.model.names import snake_case
from opkit.model.project import Folder, Operator
from opkit.model.targets import SourceRole
from opkit.model.units import AICPU_UNIT
from opkit.read.cpp.program import CppProgram
from opkit.read.definition import attributes_of, constructed_operators
from opkit.read.definition_api import CANN, OperatorBuilder
from opkit.read.definition_build import DefinitionBuild
from opkit.read.definition_ports import RULE
from opkit.read.definition_rows import written_port
from opkit.read.discovery import list_sources
from opkit.read.json_document import JsonDocument
from opkit.read.project import Project
from opkit.read.text import read_bytes

_PORT_KEY = re.compile(r"(dynamic_|optional_)?(input|output)(\d{1,4})")
_DTYPE_NAMES = {dtype.enumerator: dtype.name for dtype in DTYPES.values()} | {"DT_BFLOAT16": "bfloat16"}
_IDENTIFIER = r"[A-Za-z_]\w{0,199}"
_OP_INFO_VALUES = {
    "kernelSo": (r"\w[\w.+-]{0,199}\.so", "a file name that ends in .so"),
    "functionName": (_IDENTIFIER, "the name of a C function"),
    "subTypeOfInferShape": ("[1-4]", "1, 2, 3 or 4"),
    "opsFlag": ("OPS_FLAG_(OPEN|CLOSE)", "OPS_FLAG_OPEN or OPS_FLAG_CLOSE"),
    "workspaceSize": (r"\d+", "a number"),
}


def kernel_sources(folder: Folder) -> list[str]:
    sources = list_sources(folder.path / AICPU_FOLDER, recursive=True)
    return [path for path in sources if not _is_description(path)]


def _is_description(path: str) -> bool:
    return path.endswith((".json", "_def.cpp", "_def.cc"))


def read_aicpu_operators(
    project: Project, folder: Folder, diagnostics: list[Diagnostic]
) -> tuple[Operator, ...]:
    definitions = read_aicpu_definitions(project, folder, diagnostics)
    is_alone = len(definitions) == 1 and folder.path != project.root
    return tuple(
        Operator(
            folder.path.name if is_alone else snake_case(item.op_type),
            folder,
            item,
            aclnn_type="no_need_aclnn",
        )
        for item in definitions
    )


def read_aicpu_definitions(
    project: Project, folder: Folder, diagnostics: list[Diagnostic], only: Path | None = None
) -> list[Definition]:
    """Those of every description in the folder, or of one."""
    place = folder.path / AICPU_FOLDER
    names = sorted(next(fs.walk(place), ("", [], []))[2])
    paths = [only] if only else [place / name for name in names if _is_description(name) and name[0] != "."]
    definitions: list[Definition] = []
    build = DefinitionBuild(project, folder, SourceRole.AICPU)
    try:
        for path in paths:
            found = list(
                _from_json(path)
                if path.suffix == ".json"
                else _from_op_def(CppProgram(path, CANN, build.find_header, build.defines(path)))
            )
            if not found:
                raise ReadError(Location(path), "this file describes no operator")
            definitions += found
        diagnostics += _unreachable(place, definitions, kernel_sources(folder))
    except ReadError as error:
        diagnostics.append(error.diagnostic)
    return definitions


def _from_op_def(program: CppProgram) -> Iterator[Definition]:
    for operator, invocation in constructed_operators(program):
        location = invocation.site.location
        inputs, outputs = (
            tuple(written_port(port, port.site.location) for port in ports.values())
            for ports in (operator.inputs, operator.outputs)
        )
        attributes = tuple(attributes_of(operator, lambda site: site.location))
        description = _described(operator)
        _check_op_info(description, lambda *keys, at=location: at)
        yield _definition(operator.op_type, location, description, inputs, outputs, attributes)


def _described(operator: OperatorBuilder) -> Description:
    """What `op_build --aicpu` writes. It resolves neither `Follow` nor lists of formats."""
    description: dict[str, dict[str, str]] = {}
    for side, ports in (("input", operator.inputs), ("output", operator.outputs)):
        for index, port in enumerate(ports.values()):
            fields = {"name": port.name}
            if port.dtypes.values:
                fields["type"] = ",".join(DTYPES[name].enumerator for name in port.dtypes.values)
            description[f"{'dynamic_' if port.param_type == 'dynamic' else ''}{side}{index}"] = fields
            if port.formats.mode == "rows":
                description.setdefault(f"{side}{index}", {})["format"] = ",".join(port.formats.values)
    description["opInfo"] = dict(DEFAULT_OP_INFO)
    for key, value in operator.aicpu.settings.items():
        group, _, name = key.partition(".")
        description.setdefault(group, {})[name] = value.strip()
    return description


def _from_json(path: Path) -> Iterator[Definition]:
    document = JsonDocument(path, read_bytes(path, MAX_SOURCE_BYTES))
    for _, member in document.repeated_keys():
        raise ReadError(document.location_at(member.start), f"{member.key} is given twice", rule=RULE)
    _require_strings(document, document.data, ())
    for op_type, description in document.data.items():

        def locate(*keys: str, op_type: str = op_type) -> Location:
            return document.locate(op_type, *keys)

        if not re.fullmatch(_IDENTIFIER, op_type, re.ASCII):
            raise ReadError(locate(), f"{op_type!r} cannot be an op type", rule=RULE)
        _check_op_info(description, locate)
        ports = (_json_ports(description, side, locate) for side in ("input", "output"))
        yield _definition(op_type, locate(), description, next(ports), next(ports), ())


def _require_strings(document: JsonDocument, value: object, keys: tuple[str, ...]) -> None:
    is_leaf = len(keys) == 3
    if not isinstance(value, str if is_leaf else dict):
        hint = 'The form is {"OpType": {"opInfo": {...}, "input0": {"name": "x", "type": "DT_FLOAT"}}}.'
        raise ReadError(
            document.locate(*keys), f"this must be {'a string' if is_leaf else 'an object'}", hint, RULE
        )
    for key, inner in value.items() if isinstance(value, dict) else ():
        _require_strings(document, inner, (*keys, key))


def _json_ports(description: Description, side: str, locate: Callable[..., Location]) -> tuple[Port, ...]:
    ports: dict[int, Port] = {}
    for key, fields in description.items():
        match = _PORT_KEY.fullmatch(key)
        if not match or match[2] != side:
            continue
        if "name" not in fields:
            raise ReadError(locate(key), f"{key} has no name", rule=RULE)
        enumerators = [text.strip() for text in fields.get("type", "").split(",") if text.strip()]
        for unknown in (text for text in enumerators if text not in _DTYPE_NAMES):
            raise ReadError(
                locate(key, "type"), f"{unknown} is not a dtype", did_you_mean(unknown, _DTYPE_NAMES), RULE
            )
        dtypes = tuple(_DTYPE_NAMES[text] for text in enumerators)
        ports[int(match[3])] = Port(
            fields["name"], (match[1] or "required_")[:-1], dtypes, location=locate(key)
        )
    for index in set(range(len(ports))) - ports.keys():
        raise ReadError(ports[max(ports)].location, f"there is no {side}{index}", rule=RULE)
    return tuple(ports[index] for index in range(len(ports)))


def _check_op_info(description: Description, locate: Callable[..., Location]) -> None:
    op_info = description.get("opInfo", {})
    for key in ("opKernelLib", "kernelSo", "functionName"):
        if key not in op_info:
            raise ReadError(locate("opInfo"), f"opInfo has no {key}", did_you_mean(key, op_info), RULE)
    for key, (pattern, expected) in _OP_INFO_VALUES.items():
        if key in op_info and not re.fullmatch(pattern, op_info[key], re.ASCII):
            raise ReadError(locate("opInfo", key), f"opInfo.{key} must be {expected}", rule=RULE)


def _definition(
    op_type: str,
    location: Location,
    description: Description,
    inputs: tuple[Port, ...],
    outputs: tuple[Port, ...],
    attributes: tuple[Attribute, ...],
) -> Definition:
    signature = Signature(op_type, inputs, outputs, attributes, {}, location)
    return Definition(op_type, location, signature, {AICPU_UNIT: signature}, aicpu=description)


def _unreachable(place: Path, definitions: list[Definition], sources: list[str]) -> Iterator[Diagnostic]:
    """Faults that nothing reports before the operator runs on a device."""

    def warning(location: Location, message: str, hint: str) -> Diagnostic:
        return Diagnostic("aicpu-unreachable", Severity.WARNING, location, message, hint)

    if sources and not definitions:
        hint = f"Add {place.parent.name}_aicpu_def.cpp or {place.parent.name}.json beside it."
        yield warning(
            Location(Path(sources[0])), "this kernel has no description, so no package holds it", hint
        )
    texts = (
        [read_bytes(Path(path)) for path in (*sources, *map(str, fs.glob(place, "*.h")))] if sources else []
    )
    for definition in definitions if sources else ():
        op_info = definition.aicpu["opInfo"]
        entry = op_info["functionName"]
        wanted = f'"{definition.op_type}"' if entry == FRAMEWORK_ENTRY else entry
        if not any(wanted.encode() in text for text in texts):
            hint = "The description and the kernel's registration must use one name."
            yield warning(definition.location, f"no source in {AICPU_FOLDER} mentions {wanted}", hint)
        elif op_info["opKernelLib"] == DEFAULT_OP_INFO["opKernelLib"]:
            message = (
                f"{definition.op_type} is described as one of CANN's own kernels, so yours is never loaded"
            )
            yield warning(definition.location, message, "Set opKernelLib to CUSTAICPUKernel.")
