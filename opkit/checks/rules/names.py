"""Rules on the op type and the kernel names of a binary JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import methodcaller

from opkit.checks.registry import ERROR, WARNING, Breach, JsonFix
from opkit.checks.subjects import BINARY, BinaryFile

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MAX_NAME = 200 - len("_high_performance")


@BINARY.rule(ERROR)
def op_type_mismatch(file: BinaryFile) -> Iterator[Breach]:
    """`op_type` is not the type that the definition registers.

    The build looks the type up among the definitions, finds nothing, writes no compile task and exits
    with status 0. The type is the argument of `OP_ADD`, and its case counts.
    """
    if file.operator and file.op_type != file.operator.op_type:
        registered = file.operator.op_type
        yield Breach(
            ("op_type",),
            f"the op type is `{file.op_type}` but the definition registers `{registered}`, "
            "so no kernel is built",
            f'Write "{registered}", or run `opkit sync`, which also renames the kernels.',
            ((file.operator.definition.location, "the definition"),),
        )


@BINARY.rule(WARNING)
def no_definition(file: BinaryFile) -> Iterator[Breach]:
    """A folder has kernel sources, and no definition there registers the file's `op_type`.

    The operator is then in no package. Its definition may be missing, misnamed or outside `op_host`.
    """
    if file.config.is_orphan:
        message = f"no source in op_host has `OP_ADD({file.op_type})`, so no kernel is built from this file"
        yield Breach(("op_type",), message, "Add the definition, or delete the file.")


@BINARY.rule(ERROR, fix="Trims the name, and writes `_` for each other character that a name cannot have.")
def bin_filename_chars(file: BinaryFile) -> Iterator[Breach]:
    """A `bin_filename` is not a C identifier of at most 183 characters.

    It becomes the name of the kernel's function. The kernel compiler refuses any other name, and one of
    over 200 characters once the build has appended `_high_performance`.
    """
    taken = {kernel.name for kernel in file.kernels}
    for index, kernel in enumerate(file.kernels):
        keys = ("op_list", index, "bin_filename")
        if not _IDENTIFIER.fullmatch(kernel.name):
            name = re.sub(r"[^A-Za-z0-9_]", "_", kernel.name.strip())
            yield Breach(
                keys,
                f"the kernel name {kernel.name!r} is not a C identifier, so the kernel compiler refuses it",
                "Use only letters, digits and underscores.",
                fix=_rename(index, name, taken) if _IDENTIFIER.fullmatch(name) else None,
            )
        elif len(kernel.name) > _MAX_NAME:
            message = f"the kernel name has {len(kernel.name)} characters, so the kernel compiler refuses it"
            yield Breach(keys, message, f"Shorten it to {_MAX_NAME}.", cause="length")


@BINARY.rule(ERROR, fix="Appends a number to the later name.")
def duplicate_bin_filename(file: BinaryFile) -> Iterator[Breach]:
    """Two entries have the same `bin_filename`.

    Both kernels are written to the same files, so only one of them ships.
    """
    owners: dict[str, int] = {}
    taken = {kernel.name for kernel in file.kernels}
    for index, kernel in enumerate(file.kernels):
        first = owners.setdefault(kernel.name, index)
        if first != index:
            yield Breach(
                ("op_list", index, "bin_filename"),
                f"two kernels are named `{kernel.name}`, so one overwrites the other",
                "Give each entry a name of its own.",
                ((("op_list", first, "bin_filename"), "the first"),),
                fix=_rename(index, kernel.name, taken),
            )


@BINARY.rule(WARNING, fix="Starts the name with the op type.")
def bin_filename_prefix(file: BinaryFile) -> Iterator[Breach]:
    """A `bin_filename` does not start with the op type and an underscore.

    CANN files a kernel in `binary_info_config.json` under the text before the first underscore of its
    name. Graph mode then finds no kernel for the operator. Neither does a generated aclnn API, and for
    an operator that has one this is an error.
    """
    op_type = file.operator.op_type if file.operator else file.op_type
    taken = {kernel.name for kernel in file.kernels}
    for index, kernel in enumerate(file.kernels):
        prefix = kernel.name.partition("_")[0]
        if prefix in (op_type, file.op_type) or not _IDENTIFIER.fullmatch(kernel.name):
            continue
        can_start = "_" not in op_type and _IDENTIFIER.fullmatch(op_type)
        name = with_op_type(kernel.name, op_type)
        yield Breach(
            ("op_list", index, "bin_filename"),
            f"the kernel will be filed under the op type `{prefix}`, where no call of `{op_type}` looks",
            f"Start the name with `{op_type}_`." if can_start else "Choose an op type with no underscore.",
            severity=file.index_severity,
            fix=_rename(index, name, taken) if can_start and len(name) < _MAX_NAME - 4 else None,
        )


def with_op_type(name: str, op_type: str) -> str:
    """A kernel's name with the right start: in place of another op type, or before anything else."""
    prefix, _, rest = name.partition("_")
    return f"{op_type}_{rest if rest and prefix[:1].isupper() else name}"


def unused_name(name: str, taken: set[str]) -> str:
    candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _rename(index: int, name: str, taken: set[str]) -> JsonFix:
    """A fix that gives an entry the name, with its position appended when the name is taken."""
    name = unused_name(f"{name}_{index}" if name in taken else name, taken)
    taken.add(name)
    return methodcaller("set", ("op_list", index, "bin_filename"), name)
