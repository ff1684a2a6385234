"""Declaring an operator for one more compute unit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from tree_sitter import Node

from opkit.checks.editing import JsonDraft
from opkit.edits.changes import Change, Changes, NewFile
from opkit.model.architectures import Architecture
from opkit.model.definition import Port, Signature
from opkit.model.diagnostics import Location, display_path
from opkit.model.errors import OpkitError, ReadError, UsageError
from opkit.model.kernels import binary_json_text
from opkit.model.ops_info import ops_info
from opkit.model.project import Operator
from opkit.model.units import UNITS
from opkit.read.binary_json import BinaryDocument, read_kernels
from opkit.read.cpp.source import parse, text_of
from opkit.read.kernel_settings import kernel_entry
from opkit.read.project import Project
from opkit.read.text import read_bytes
from opkit.scaffold.abilities import missing_dtypes
from opkit.scaffold.existing import read_again
from opkit.scaffold.views import DEFAULT_FLAGS, port_declaration

_BY_HAND = "Add the AddConfig line by hand, then run `opkit sync`."
_LOOPS = ("for_statement", "for_range_loop", "while_statement")


def plan_unit(project: Project, operators: Sequence[Operator], unit: str, like: str = "") -> Changes:
    """The new unit is configured like `like`, less the dtypes that it does not have."""
    operator, like = _model(operators, unit, like)
    model = operator.definition.units[like]
    lacking = [name for name in missing_dtypes(unit) if any(name in port.dtypes for port in model.ports)]
    rows = [
        row for row in range(model.row_count) if not any(port.dtypes[row] in lacking for port in model.ports)
    ]
    if not rows:
        raise OpkitError(
            f"{unit} has no {' or '.join(lacking)}, which every combination of {operator.name} needs"
        )
    signature = _with_rows(model, rows) if lacking else model

    path = model.location.path
    old = read_bytes(path)
    new = _with_add_config(old, model.location, unit, signature if lacking else None)
    changes = Changes(project.root).add([Change(path, old, new)])
    for target, content in _config_files(operator, like, unit, signature, lacking).items():
        if target.exists():
            changes.notes.append(f"{display_path(target)} exists, so it was left as it is.")
        else:
            changes.created[target] = NewFile(content)
    if lacking:
        changes.notes.append(
            f"{unit} has no {' or '.join(lacking)}, so its configuration lists the other dtypes."
        )
    if UNITS[like].architecture is not UNITS[unit].architecture:
        changes.notes.append(
            f"{unit} is configured like {like}, whose vector core differs. Test the kernel on it."
        )
    if like in operator.declaration.tiling_folders and unit not in operator.declaration.tiling_folders:
        changes.notes.append(
            f"CMakeLists.txt gives {like} a tiling folder. Add {unit} to its COMPUTE_UNIT and TILING_DIR."
        )

    def confirm() -> None:
        changed = read_again(Project(project.root), operator.definition.location.path, operator.op_type)
        if kernel_entry(operator, like).is_file() and not (entry := kernel_entry(changed, unit)).is_file():
            message = f"nothing was changed, because {unit} would have no kernel: {display_path(entry)}"
            raise OpkitError(
                message, f"The kernel of {like} is for its own architecture. Write that file first."
            )
        after = changed.definition.units
        expected = {**operator.definition.units, unit: signature}
        if {name: ops_info(each) for name, each in after.items()} != {
            name: ops_info(each) for name, each in expected.items()
        }:
            raise OpkitError(
                f"nothing was changed, because one more line would not configure {unit} like {like}", _BY_HAND
            )

    changes.confirm = confirm
    return changes


def _model(operators: Sequence[Operator], unit: str, like: str) -> tuple[Operator, str]:
    """The unit of the nearest architecture among those that a definition itself declares."""
    first = operators[0]
    declared = {}
    for operator in operators:
        for name, signature in operator.definition.units.items():
            if name == unit:
                raise OpkitError(f"{first.name} is declared for {unit} already, at {signature.location}")
            if signature.location.path not in operator.extensions:
                declared[name] = operator
    if not declared:
        raise ReadError(first.definition.location, f"{first.op_type} has no AddConfig to follow", _BY_HAND)
    if like and like not in declared:
        raise UsageError(f"{first.name} is not declared for {like}", f"It has {', '.join(declared)}.")
    wanted = UNITS[unit]
    like = like or min(
        declared,
        key=lambda name: (
            UNITS[name].architecture is not wanted.architecture,
            UNITS[name].arch_folder != wanted.arch_folder,
            missing_dtypes(name) != missing_dtypes(unit),
            _differences(UNITS[name].architecture, wanted.architecture),
        ),
    )
    return declared[like], like


def _differences(one: Architecture | None, other: Architecture | None) -> int:
    return sum(a != b for a, b in zip_longest(one or (), other or ()))


def _with_rows(signature: Signature, rows: list[int]) -> Signature:
    def narrowed(port: Port) -> Port:
        unknown = port.unknown_shape_formats
        return replace(
            port,
            dtypes=tuple(port.dtypes[row] for row in rows),
            formats=tuple(port.formats[row] for row in rows),
            unknown_shape_formats=tuple(unknown[row % len(unknown)] for row in rows if unknown),
        )

    return replace(
        signature,
        inputs=tuple(map(narrowed, signature.inputs)),
        outputs=tuple(map(narrowed, signature.outputs)),
    )


def _with_add_config(content: bytes, model: Location, unit: str, override: Signature | None) -> bytes:
    call = _call_at(content, model)
    statement = call
    while statement.parent and statement.parent.type != "compound_statement":
        statement = statement.parent
    arguments = [text_of(node) for node in call.children[-1].named_children if node.type != "comment"]
    receiver = re.sub(
        r"\s*(\.|->)\s*(AddConfig|SetTiling|SetCheckSupport|SetOp\w+)\b.*", "", text_of(call), flags=re.DOTALL
    )
    loop = statement.parent.parent if statement.parent else None
    if (
        loop
        and loop.type in _LOOPS
        and not any(
            re.search(rf"\b{re.escape(name)}\s*[;=(]", text_of(loop).replace(text_of(call), ""))
            for name in arguments[1:]
        )
    ):
        statement = loop

    line_start = content.rfind(b"\n", 0, statement.start_byte) + 1
    indent = re.sub(rb"[^ \t].*", b"", content[line_start : statement.start_byte]).decode()
    lines = []
    if override:
        name = f"{unit.replace('_', '')}Config"
        lines = _override_lines(name, arguments[1:], override, indent)
        arguments[1:] = [name]
    lines.append(f"""{indent}{receiver}.AddConfig({", ".join([f'"{unit}"', *arguments[1:]])});""")
    # A comment at the end of the line stays with its statement.
    rest = re.compile(rb"[ \t]*(//[^\r\n]*)?(?=\r?\n)").match(content, statement.end_byte)
    end = rest.end() if rest else statement.end_byte
    newline = "\r\n" if b"\r\n" in content else "\n"
    added = "".join(f"\n{line}" for line in lines).replace("\r\n", "\n").replace("\n", newline)
    return content[:end] + added.encode() + content[end:]


def _call_at(content: bytes, location: Location) -> Node:
    """The first call of AddConfig that ends at or after a place."""
    lines = content.split(b"\n")
    before = lines[location.line - 1].decode(errors="surrogateescape")[: location.column - 1]
    offset = sum(len(line) + 1 for line in lines[: location.line - 1]) + len(
        before.encode(errors="surrogateescape")
    )
    start = content.find(b"AddConfig", offset)
    node = parse(content).descendant_for_byte_range(start, start + 1) if start >= 0 else None
    while node and node.type != "call_expression":
        node = node.parent
    if node is None or b";" in content[offset:start]:
        raise ReadError(location, "this unit is added by a macro, which opkit cannot repeat", _BY_HAND)
    return node


def _override_lines(name: str, config: list[str], signature: Signature, indent: str) -> list[str]:
    lines = [f"{indent}OpAICoreConfig {name}{f'({config[0]})' if config else ''};"]
    if not config:
        lines.append(f"{indent}{name}" + f"\n{indent}    ".join(DEFAULT_FLAGS) + ";")
    for index, port in enumerate(signature.ports):
        is_input = index < len(signature.inputs)
        lines.append(port_declaration(port, f"{name}.", is_input=is_input, indent=indent) + ";")
    return lines


def _config_files(
    operator: Operator, like: str, unit: str, signature: Signature, lacking: list[str]
) -> dict[Path, bytes]:
    """A hand-written file may hold keys and match modes that the definition does not, so it is copied."""
    files = {operator.binary_json(unit): binary_json_text(signature).encode()}
    if operator.key_ini(like).is_file():
        files[operator.key_ini(unit)] = read_bytes(operator.key_ini(like))
    if operator.binary_json(like).is_file():
        path = operator.binary_json(like)
        kernels = read_kernels(path)
        draft = JsonDraft(BinaryDocument(path, read_bytes(path)))
        draft.data["op_list"][:] = [
            entry
            for entry, kernel in zip(draft.data["op_list"], kernels, strict=True)
            if not any(tensor and tensor.dtype in lacking for tensor in kernel.tensors)
        ]
        if draft.data["op_list"]:
            files[operator.binary_json(unit)] = draft.content()
    return files
