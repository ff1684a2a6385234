"""Rules that compare a binary JSON's entries with the rows of dtypes and formats in the definition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from opkit.checks.coverage import can_compile, formats_of, serves_format
from opkit.checks.registry import WARNING, Breach
from opkit.checks.rules.tensors import defined_at
from opkit.checks.subjects import BINARY, BinaryFile, Slot
from opkit.model.definition import Port


@BINARY.rule(WARNING)
def def_dtype_uncovered(file: BinaryFile) -> Iterator[Breach]:
    """The definition declares a combination of dtypes for which no entry builds a kernel.

    A call with those dtypes passes the API's checks and then finds no kernel. Required and dynamic
    tensors are compared, with `DtypeByte` and `dtypeForBinQuery` honoured. Files with custom keys are
    not compared.
    """
    signature, coverage = file.signature, file.coverage
    if not signature or not coverage:
        return
    rows = [
        row
        for row, entries in enumerate(coverage.entries_of_row)
        if not entries and can_compile(signature, row)
    ]
    missing = list(dict.fromkeys(coverage.dtypes_of_row(signature, row) for row in rows))
    if missing:
        ports = [signature.ports[position] for position in coverage.compared]
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        yield Breach(
            ("op_list",),
            f"no entry builds the declared dtypes {_combination(ports, missing[0])}{more}, "
            "so such calls find no kernel",
            "Run `opkit sync` to add the entries, or take the dtypes out of the definition.",
            defined_at(ports[0]),
        )


@BINARY.rule(WARNING)
def entry_not_in_def(file: BinaryFile) -> Iterator[Breach]:
    """An entry has a combination of dtypes that the definition does not declare.

    Either the entry has a typing error, or the definition is out of date. The kernel is compiled, and
    neither a generated aclnn API nor graph mode ever calls it. Files with custom keys are not compared.
    """
    signature, coverage = file.signature, file.coverage
    if not signature or not coverage:
        return
    used = {index for entries in coverage.entries_of_row for index in entries}
    ports = [signature.ports[position] for position in coverage.compared]
    hint = "Correct the entry or the definition. `opkit sync --prune` removes such entries."
    for index, kernel in enumerate(file.kernels):
        if index not in used:
            dtypes = [tensor.dtype for position in coverage.compared if (tensor := kernel.tensors[position])]
            message = (
                f"the definition does not declare {_combination(ports, dtypes)}, "
                "so no call reaches this kernel"
            )
            yield Breach(("op_list", index, "bin_filename"), message, hint, defined_at(ports[0]))
    for slot, port in file.faulty_slots(_has_undeclared_optional_dtype):
        if port and slot.entry in used:
            message = (
                f"the definition does not declare {slot.tensor.dtype} for `{port.name}`, "
                "which it is compiled for"
            )
            yield Breach(
                slot.keys("dtype"),
                message,
                "Correct the entry or the definition.",
                defined_at(port),
                "optional",
            )


def _has_undeclared_optional_dtype(slot: Slot, port: Port | None) -> bool:
    if port is None or port.param_type != "optional" or "dtype_match_mode" in slot.tensor.fields:
        return False
    return bool(port.dtypes) and slot.tensor.dtype not in port.dtypes


@BINARY.rule(WARNING)
def format_not_in_def(file: BinaryFile) -> Iterator[Breach]:
    """A tensor has a format that the definition does not declare for it.

    The format is part of the key, so calls in the declared format do not find the kernel. `ND` with
    `FormatAgnostic` or `FormatDefault` also stands for NCHW and its like. Files with custom keys are
    not compared.
    """
    faulty = file.faulty_slots(_has_undeclared_format) if file.coverage else []
    built = {(slot.side, slot.position, slot.tensor.format) for slot in file.slots} if faulty else set()
    for slot, port in faulty:
        assert port
        # An ND entry beside those of the declared formats serves a hand-written API that passes ND.
        if slot.tensor.format == "ND" and all(
            (slot.side, slot.position, name) in built for name in port.formats
        ):
            continue
        declared = " or ".join(formats_of(port))
        yield Breach(
            slot.keys("format"),
            f"`{port.name}` is {slot.tensor.format} here but {declared} in the definition, "
            "so calls miss this kernel",
            f"Write {declared}, or correct the definition.",
            defined_at(port),
            cause=slot.tensor.format,
        )


def _has_undeclared_format(slot: Slot, port: Port | None) -> bool:
    if port is None or not port.formats or slot.tensor.format in port.formats:
        return False
    if slot.tensor.param_type == "optional" and slot.tensor.format == "ND":
        return False
    return not any(serves_format(slot.tensor, name) for name in formats_of(port))


def _combination(ports: Sequence[Port], dtypes: Sequence[str]) -> str:
    return "(" + ", ".join(f"{port.name}: {dtype}" for port, dtype in zip(ports, dtypes, strict=False)) + ")"
