"""Rules on definitions that are sound in themselves, and that one of CANN's generators refuses."""

from __future__ import annotations

from collections.abc import Iterator

from opkit.checks.registry import ERROR, Breach
from opkit.checks.subjects import DEFINITION, DefinitionUse


@DEFINITION.rule(ERROR)
def aclnn_refused(use: DefinitionUse) -> Iterator[Breach]:
    """`op_build` cannot generate the operator's aclnn API, or generates one that does not compile.

    It looks at every unit of the definition, whichever is being built. It refuses:

    - a `ListListInt` attribute, and the dtypes `DT_UNDEFINED` and `DT_HIFLOAT4`;
    - `Version` on an output, or on an input or attribute that is not optional;
    - `ValueDepend` on an output or a scalar;
    - a `ValueDepend` input whose dtypes are not all `float32`, all `bool` or all integers;
    - a row with a narrower integer for a `ValueDepend` input, unless another row is the same with `int64`;
    - `OutputShapeDependOnCompute` on an input, and `AutoContiguous` together with `IgnoreContiguous`;
    - an `HcclGroup` that names no string attribute.

    The API does not compile when a parameter's name is no C++ name, or when two get the same one.

    None of this applies to an operator with `ACLNNTYPE aclnn_exclude`, whose API is written by hand.
    """
    if use.generates_api:
        from opkit.checks.aclnn_refusals import refusals

        for location, fault, cure in refusals(use.definition):
            hint = f"{cure} Or write the API by hand, with ACLNNTYPE aclnn_exclude."
            yield Breach(location, f"no aclnn API can be generated: {fault}", hint, cause=(location, fault))


@DEFINITION.rule(ERROR)
def fallback_refused(use: DefinitionUse) -> Iterator[Breach]:
    """The definition calls `EnableFallBack`, and has an optional output or a `ListListInt` attribute.

    `op_build` then fails, whether or not it generates the aclnn API. An optional output that is also an
    input is allowed.
    """
    if not use.definition.has_fallback:
        return
    base = use.definition.base
    inputs = {port.name for port in base.inputs}
    for port in base.outputs:
        if port.param_type == "optional" and port.name not in inputs:
            message = f"op_build generates no fallback with the optional output `{port.name}`"
            yield Breach(port.location, message, "Make it REQUIRED, or remove EnableFallBack().", cause=port)
    for item in base.attributes:
        if item.type == "listListInt":
            message = f"op_build generates no fallback with the ListListInt attribute `{item.name}`"
            yield Breach(item.location, message, "Use ListInt, or remove EnableFallBack().", cause=item)


@DEFINITION.rule(ERROR)
def adapter_refused(use: DefinitionUse) -> Iterator[Breach]:
    """CANN cannot write a working Python adapter for the operator, so no kernel compiles.

    CANN compiles a kernel through a generated Python function, whose parameters are the operator's
    tensors and attributes. So an attribute cannot be named like a Python keyword or a variable of that
    function, such as `lambda`, `options` or `src`, and its default must be valid Python as ops-info writes
    it, which `inf` and a string with a `"` are not. An input cannot have `InitValue`.
    """
    if use.compiled_units:
        from opkit.checks.adapter_refusals import refusals

        signatures = [use.definition.units[unit] for unit in use.compiled_units]
        for location, fault, cure in dict.fromkeys(refusals(signatures)):
            yield Breach(location, f"no kernel can be compiled: {fault}", cure, cause=(location, fault))
