"""Rules on the simplified keys that a binary JSON's kernels get, and on the index that holds them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from opkit.checks.collisions import CollisionKind, Difference, differences
from opkit.checks.registry import ERROR, WARNING, Breach
from opkit.checks.subjects import BINARY, BinaryFile, Slot
from opkit.model.kernels import Tensor
from opkit.model.keys import KeyScheme, NoKey, query_lengths
from opkit.read.binary_json import show_value

if TYPE_CHECKING:
    from opkit.checks.kernel_macros import Dependence, KernelMacros

_LEFT_OUT = "the operator is left out of binary_info_config.json"
_PRUNE = "Remove the later entry. `opkit sync --prune` does."
_SHARED_FIELDS = {
    "name": None,
    "index": None,
    "paramType": None,
    "dtype_match_mode": None,
    "format_match_mode": "FormatFixed",
}
"""What all entries must agree on, with the value that an absent field equals."""


@BINARY.rule(WARNING)
def no_simplified_key(file: BinaryFile) -> Iterator[Breach]:
    """The kernel compiler gives an entry no simplified key.

    One such entry keeps the whole operator out of `binary_info_config.json`. A hand-written aclnn API
    does not read that index. A generated one does, and for an operator that has one this is an error.

    An entry gets no key when an output has an unknown field or a shape other than `[-2]`, when key mode
    0 meets `no_placeholder`, or when, in any other key mode, an attribute that is not a `bool` or a
    `string` has a value.
    """
    for index, scheme in enumerate(file.schemes):
        if isinstance(scheme, NoKey):
            keys = ("op_list", index, *scheme.place) if scheme.place else ("optional_input_mode",)
            message = f"the entry gets no key ({scheme.reason}), so {_LEFT_OUT}"
            hint = "Change that, or give every entry a `simplified_key`."
            yield Breach(keys, message, hint, severity=file.index_severity)


@BINARY.rule(ERROR)
def bin_query_length(file: BinaryFile) -> Iterator[Breach]:
    """The `dtypeForBinQuery` and `formatForBinQuery` lists of an entry differ in length.

    Position by position, the lists give a kernel its keys. With unequal lengths the kernel compiler
    raises an error.
    """
    for slot in file.distinct_slots:
        if "dtypeForBinQuery" in slot.tensor.fields or "formatForBinQuery" in slot.tensor.fields:
            break
    else:
        return
    for index, kernel in enumerate(file.kernels):
        if not kernel.custom_key and len(lengths := query_lengths(kernel)) > 1:
            message = f"the `...ForBinQuery` lists have the lengths {sorted(lengths)}, so the compile fails"
            yield Breach(("op_list", index, "bin_filename"), message, "Give them all one length.")


@BINARY.rule(WARNING)
def entries_disagree(file: BinaryFile) -> Iterator[Breach]:
    """Entries differ in a tensor's `name`, `index`, `paramType` or match modes, or in their key mode.

    `binary_info_config.json` describes each operator once, and drops one whose kernels disagree. A
    hand-written aclnn API does not read that index. A generated one does, and for an operator that has
    one this is an error.
    """
    models: dict[tuple[str, int], Slot] = {}
    # The index does not compare entries that have a null tensor, nor can it compare those of unequal lengths.
    comparable = all(all(kernel.tensors) for kernel in file.kernels)
    comparable &= len({(len(kernel.inputs), len(kernel.outputs)) for kernel in file.kernels}) == 1
    for slot in file.distinct_slots if comparable else ():
        model = models.setdefault((slot.side, slot.position), slot)
        for field, absent in () if model is slot else _SHARED_FIELDS.items():
            own, first = slot.tensor.fields.get(field, absent), model.tensor.fields.get(field, absent)
            if own != first:
                yield Breach(
                    slot.keys(field),
                    f"`{field}` is {show_value(own)} here but {show_value(first)} in the first "
                    f"entry, so {_LEFT_OUT}",
                    "Write it alike in all entries.",
                    ((model.keys(field), "the first entry"),),
                    severity=file.index_severity,
                )
    modes = [
        (index, scheme.mode) for index, scheme in enumerate(file.schemes) if isinstance(scheme, KeyScheme)
    ]
    for index, mode in modes:
        if mode != modes[0][1]:
            yield Breach(
                ("op_list", index, "bin_filename"),
                f"this entry gets a key of mode {mode} and another one of mode {modes[0][1]}, so {_LEFT_OUT}",
                "Give a `simplified_key` (mode 2) to all entries or to none, and set the key mode to 0 or 1.",
                ((("op_list", modes[0][0], "bin_filename"), "the other entry"),),
                cause="mode",
                severity=file.index_severity,
            )


@BINARY.rule(ERROR)
def duplicate_key_custom(file: BinaryFile) -> Iterator[Breach]:
    """Two entries have the same `simplified_key`.

    The runtime takes the first, so nothing selects the later kernel. Usually an entry was copied and
    its key was not changed.
    """
    for difference in differences(file, CollisionKind.CUSTOM):
        first, later, key = difference.collision
        yield Breach(
            ("op_list", later, "simplified_key"),
            f"an earlier entry has the key `{key[1:]}` too, so no call reaches this kernel",
            "Write the key that the operator's host code computes for this entry's tensors.",
            ((("op_list", first, "simplified_key"), "this one wins"),),
        )


@BINARY.rule(WARNING)
def duplicate_key_optional(file: BinaryFile) -> Iterator[Breach]:
    """Two entries have one key because they differ only in optional tensors.

    Key mode 0 leaves optional tensors out of the key, and the runtime always takes the first entry. The
    later kernel is built for nothing.

    It is an error when the kernel uses the `DTYPE_<NAME>` macro of a tensor whose dtype tells the
    entries apart, and has no way around that use: calls that are meant for the later entry then run a
    kernel that reads the tensor as another type. Where a tiling key or another branch may lead to code
    for the later dtype, it stays a warning, which shows the use.
    """
    found = differences(file, CollisionKind.OPTIONAL)
    macros = _kernel_macros(file) if any(difference.dtypes for difference in found) else None
    for difference in found:
        finding = _dead_entry(
            difference,
            "optional tensors",
            "Remove it, unless the kernel needs it: then make the tensor `required`.",
        )
        if macros and (misread := _misread_tensor(file, difference, macros)):
            built, meant, use = misread
            finding = finding._replace(
                message=f"the optional `{meant.name}` is not in the key, so calls with {meant.dtype} "
                f"run the kernel that an earlier entry builds for {built.dtype}",
                hint="Select the type by tiling key, or make the tensor `required` to put it in the key."
                if use.is_certain
                else "Unless a branch of the kernel serves them, make the tensor `required`.",
                related=(*finding.related, (use.location, "the kernel depends on that dtype")),
                severity=ERROR if use.is_certain else WARNING,
            )
        yield finding


@BINARY.rule(WARNING)
def duplicate_key_attrs(file: BinaryFile) -> Iterator[Breach]:
    """Two entries have one key because they differ only in attribute values.

    Key mode 0 leaves attributes out of the key. Every entry is compiled and only the first is ever
    selected, which can add an hour to a build. A kernel gets its attributes through the tiling data.
    """
    for difference in differences(file, CollisionKind.ATTRIBUTES):
        yield _dead_entry(difference, "attribute values")


@BINARY.rule(WARNING)
def duplicate_key_dtypebyte(file: BinaryFile) -> Iterator[Breach]:
    """Two entries have one key because `DtypeByte` gives their dtypes the same width.

    The first entry serves all dtypes of that width. The later kernel is built for nothing.
    """
    for difference in differences(file, CollisionKind.WIDTH):
        yield _dead_entry(difference, "dtypes of one width")


@BINARY.rule(WARNING)
def duplicate_key_identical(file: BinaryFile) -> Iterator[Breach]:
    """Two entries have one key, and the same dtypes, formats and attributes.

    The later kernel is built for nothing. Often it was copied for another dtype, which is then missing.
    """
    for difference in differences(file, CollisionKind.IDENTICAL):
        yield _dead_entry(difference, "")


def _dead_entry(difference: Difference, differing: str, hint: str = _PRUNE) -> Breach:
    first, later, _ = difference.collision
    relation = f"differs from an earlier one only in {differing}" if differing else "repeats an earlier one"
    return Breach(
        ("op_list", later, "bin_filename"),
        f"the entry {relation} and gets the same key, so its kernel is compiled and never selected",
        hint,
        ((("op_list", first, "bin_filename"), "this one wins"),),
    )


def _kernel_macros(file: BinaryFile) -> KernelMacros | None:
    if not file.operator or not file.signature:
        return None
    from opkit.checks.kernel_macros import MARKS, KernelMacros
    from opkit.checks.kernel_sources import kernel_sources

    return KernelMacros(kernel_sources(file.project, file.operator, file.config.unit, MARKS))


def _misread_tensor(
    file: BinaryFile, difference: Difference, macros: KernelMacros
) -> tuple[Tensor, Tensor, Dependence] | None:
    """A tensor of the first entry, the same one of the later, and where the kernel depends on its dtype.

    When one change of dtype between the entries reaches no macro, the kernel must tell such calls apart
    at run time, and may well keep them from the macros that it does use.
    """
    if not file.signature or not {*difference.collision[:2]} <= file.bound.keys():
        return None
    first, later = (file.kernels[index].tensors for index in difference.collision[:2])
    by_change: dict[tuple[str, str], tuple[Tensor, Tensor, Dependence] | None] = {}
    for position in difference.dtypes:
        built, meant = first[position], later[position]
        assert built and meant
        change = (built.dtype, meant.dtype)
        use = macros.dependence(file.signature.macro_names[position], *change)
        by_change[change] = by_change.get(change) or (use and (built, meant, use))
    found = list(filter(None, by_change.values()))
    return min(found, key=lambda item: item[2].is_certain, default=None) if all(by_change.values()) else None
