"""Rules on an operator as a whole, and on operators side by side."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from opkit.checks.coverage import refused_by_compiler
from opkit.checks.registry import ERROR, WARNING, Breach
from opkit.checks.subjects import OPERATOR, PACKAGE, OperatorUnits, Registration
from opkit.model.config import PRESETS_NAME
from opkit.model.diagnostics import Location, display_path
from opkit.model.errors import ReadError
from opkit.model.project import EXPERIMENTAL
from opkit.read.kernel_settings import kernel_entry
from opkit.read.text import locate, read_bytes

_REG_OP = re.compile(rb"REG_OP\s*\(\s*(\w+)\s*\)")


@OPERATOR.rule(WARNING)
def op_type_vs_proto(subject: OperatorUnits) -> Iterator[Breach]:
    """The graph prototype registers another op type than the definition.

    Graph mode knows an operator by the argument of `REG_OP` in `op_graph/*_proto.h`, and looks for
    kernels under that name. The definition, the binary JSON and the ini can all agree on `Glu` while
    graphs hold `GLU`.
    """
    operator = subject.operator
    prototypes = dict(_prototypes(f"{operator.folder.path}/op_graph"))
    if operator.op_type in prototypes:
        return
    defined = {other.op_type for other in subject.project.read(operator.folder).core_operators}
    unclaimed = [name for name in prototypes if name not in defined]
    if unclaimed:
        alike = [name for name in unclaimed if name.lower() == operator.op_type.lower()]
        # A folder may also hold the prototype of an operator that a graph pass turns into this one.
        own = [name for name in unclaimed if prototypes[name][0].name == f"{operator.name}_proto.h"]
        for name in (alike or own)[:1]:
            path, content, offset = prototypes[name]
            yield Breach(
                operator.definition.location,
                f"the definition registers `{operator.op_type}` but the prototype `{name}`, "
                "so graphs find no kernel",
                "Use one name in both.",
                ((locate(path, content, offset), "the prototype"),),
            )


def _prototypes(folder: str) -> Iterator[tuple[str, tuple[Path, bytes, int]]]:
    try:
        for name in sorted(os.listdir(folder)):
            if not name.endswith("_proto.h"):
                continue
            content = read_bytes(path := Path(folder, name))
            for match in _REG_OP.finditer(content):
                if not content[content.rfind(b"\n", 0, match.start()) + 1 : match.start()].strip():
                    yield match[1].decode(), (path, content, match.start())
    except (OSError, ReadError):
        return


@OPERATOR.rule(ERROR)
def missing_kernel_entry(subject: OperatorUnits) -> Iterator[Breach]:
    """The definition declares a compute unit, and the kernel's entry file for it does not exist.

    The entry is `op_kernel/<opFile.value>.cpp`, by default the op type in snake case, unless
    `KERNEL_SRC` or `opkit.yaml` names another. Without it no kernel is compiled.

    For an operator with no `op_kernel` at all, which is host code for a kernel that CANN supplies, this
    is a warning.
    """
    operator = subject.operator
    missing: dict[Path, list[str]] = {}
    for unit in subject.units:
        if unit not in subject.entries:
            missing.setdefault(kernel_entry(operator, unit), []).append(unit)
    for entry, units in missing.items():
        name = os.path.relpath(entry, operator.folder.path)
        yield Breach(
            operator.definition.units[units[0]].location,
            f"there is no {name}, so `{operator.op_type}` gets no kernel for {', '.join(units)}",
            'Add the file, name the right one with `ExtendCfgInfo("opFile.value", ...)`, or drop the unit.',
            cause=entry,
            severity=ERROR if os.path.isdir(operator.folder.path / "op_kernel") else WARNING,
        )


@OPERATOR.rule(WARNING)
def no_compute_unit(subject: OperatorUnits) -> Iterator[Breach]:
    """The definition declares no compute unit.

    `op_build` writes no ops-info for the operator and exits with status 0, so no package holds it.
    """
    definition = subject.operator.definition
    if not definition.units and not os.path.isdir(subject.operator.folder.path / "op_kernel_aicpu"):
        message = f"`{definition.op_type}` declares no compute unit, so no package holds it"
        yield Breach(definition.location, message, 'Add `this->AICore().AddConfig("ascend910b");`.')


@OPERATOR.rule(WARNING)
def uncompilable_dtype(subject: OperatorUnits) -> Iterator[Breach]:
    """The definition declares a dtype or format that the kernel compiler refuses, such as `string`.

    With no binary JSON, a kernel is derived for every row of the definition, and the build fails on
    that one. A binary JSON can leave the row out, as one that `opkit sync` writes does.
    """
    operator = subject.operator
    for unit in subject.units:
        for port in operator.definition.units[unit].ports:
            if (refused := refused_by_compiler(port)) and not operator.binary_json(unit).exists():
                message = f"the kernel compiler refuses {', '.join(refused)}, which `{port.name}` declares"
                yield Breach(port.location, message, "Remove those rows, or run `opkit sync`.")
                return


@OPERATOR.rule(WARNING)
def builtin_op_type(subject: OperatorUnits) -> Iterator[Breach]:
    """The installed CANN has a built-in operator of the same type.

    Both then export the same `aclnn` functions and share one table of keys. Which one runs depends on
    the order in which libraries load, and a dtype that yours lacks selects the built-in kernel with
    your tiling.

    The rule needs an installed CANN. Ignore it when you mean to replace the built-in operator.
    """
    operator = subject.operator
    units = [
        unit for unit in subject.units if subject.opp and operator.op_type in _builtins(subject.opp, unit)
    ]
    if subject.opp and units:
        yield Breach(
            operator.definition.location,
            f"CANN has a built-in `{operator.op_type}` for {', '.join(units)} (in "
            f"{display_path(subject.opp)}), "
            "so either may run",
            "Give yours another name with `opkit rename`.",
        )


@cache
def _builtins(opp: Path, unit: str) -> frozenset[str]:
    types: set[str] = set()
    for path in (opp / "built-in/op_impl/ai_core/tbe/config" / unit).glob("*ops-info*.json"):
        try:
            types.update(json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            continue
    return frozenset(types)


@PACKAGE.rule(ERROR)
def duplicate_op_type(registrations: Sequence[Registration]) -> Iterator[Breach]:
    """Two operators that are packaged together define the same op type for one compute unit.

    A package has one ops-info entry and one tiling function for each type, so one operator gets the
    other's. The main tree, `experimental/` and each example are packaged apart, and are not compared
    with each other. This is a warning until both are selected in `experimental/`, whose operators are
    mostly built one at a time, and between folders that have a `build.sh` or CMake presets of their own.
    """
    owners: dict[tuple[str, str, str], Location] = {}
    for op_type, location, area, units, is_selected in registrations:
        firsts = {unit: owners.setdefault((op_type, area, unit), location) for unit in units}
        shared = [unit for unit, first in firsts.items() if first != location]
        if shared and area in ("", EXPERIMENTAL):
            builds = {_build_folder(place.path) for place in (location, firsts[shared[0]])}
            yield Breach(
                location,
                f"`{op_type}` is defined twice for {', '.join(shared)}, and a package can hold only one",
                "Package each of their projects by itself, with -C."
                if len(builds) > 1
                else "Rename one with `opkit rename`, or leave one out with `--exclude`.",
                ((firsts[shared[0]], "the other definition"),),
                cause=location,
                severity=ERROR if is_selected or (not area and len(builds) == 1) else WARNING,
            )


def _build_folder(definition: Path) -> Path | None:
    """The nearest folder above a definition from which a package of its own is built."""
    marks = ("build.sh", PRESETS_NAME)
    return next(
        (folder for folder in definition.parents if any(os.path.isfile(folder / m) for m in marks)), None
    )
