"""Rules on whether an operator's kernel and tiling are where CANN looks for them."""

from __future__ import annotations

from collections.abc import Iterator

from opkit.checks.registry import ERROR, Breach
from opkit.checks.subjects import OPERATOR, OperatorUnits


@OPERATOR.rule(ERROR)
def kernel_entry_function(subject: OperatorUnits) -> Iterator[Breach]:
    """The kernel's entry function has another name, or another number of parameters, than CANN calls.

    CANN calls the op type in snake case, or the definition's `opInterface.value`. It passes each input,
    each output, the output shapes if one has `OutputShapeDependOnCompute`, the workspace and the tiling
    data. Otherwise the kernel does not compile.

    The rule reports a `__global__` function that it can see in full. An entry that a macro writes, or
    with an `#if` among its parameters, is left to the compiler.

    In `experimental/` and `scripts/`, which hold drafts and templates, this is a warning until the
    operator is selected for a package.
    """
    from opkit.checks.entry_function import entry_faults

    calls = {}
    for unit, entry in subject.entries.items():
        signature = subject.operator.definition.units[unit]
        calls[entry, signature.op_interface, len(signature.kernel_parameters)] = unit
    for unit in calls.values():
        yield from entry_faults(subject, unit)


@OPERATOR.rule(ERROR)
def tiling_op_type(subject: OperatorUnits) -> Iterator[Breach]:
    """The operator's folder registers tiling for another op type, and nothing registers it for this one.

    CANN finds tiling by the argument of `IMPL_OP_OPTILING`, so the package builds and installs, and every
    call fails. This is what remains when an operator is copied or renamed by hand.

    Tiling may lie in another operator's folder, so the whole project is searched before this is an error.
    In `experimental/` and `scripts/` it is a warning until the operator is selected for a package.
    """
    if subject.entries and "SetTiling" not in subject.operator.definition.hooks:
        from opkit.checks.tiling_type import misregistered_tiling

        yield from misregistered_tiling(subject)
