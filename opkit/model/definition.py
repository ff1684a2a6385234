"""An operator's signature, as its `OpDef` states it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from opkit.model.diagnostics import NOWHERE, Location
from opkit.model.names import snake_case
from opkit.model.operator_kinds import OperatorKind


@dataclass(frozen=True)
class Port:
    """An input or an output. `dtypes` and `formats` have one item for each row of the signature."""

    name: str
    param_type: str = "required"
    """`required`, `optional` or `dynamic`."""
    dtypes: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    unknown_shape_formats: tuple[str, ...] = ()
    query_dtypes: tuple[str, ...] = ()
    query_formats: tuple[str, ...] = ()
    virtual: bool = False
    value_depend: str = ""
    """`required` or `optional` when the host reads the input's value."""
    scalar: str = ""
    """`scalar` or `list` when aclnn takes scalars in place of a tensor."""
    init_value: str = ""
    shape_depends_on_compute: bool = False
    shape_follows: str = ""
    """The input whose shape this output takes through `Follow`."""
    version: int = 0
    location: Location = field(default=NOWHERE, compare=False)
    auto_contiguous: bool = field(default=False, compare=False)
    ignore_contiguous: bool = field(default=False, compare=False)

    @property
    def is_on_host(self) -> bool:
        """Whether a caller gives numbers for it, and no tensor."""
        return bool(self.value_depend or self.scalar)


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str = "bool"
    """As ops-info writes it: `int`, `float`, `bool`, `str`, `listInt`, `listFloat`, `listBool`, ..."""
    required: bool = True
    default: Any = None
    """A Python value of that type, with tuples for lists. None when the attribute is required."""
    version: int = 0
    location: Location = field(default=NOWHERE, compare=False)
    suggested: Any = None
    """The value in a required attribute's `Float(1.0)`. CANN ignores it, and opkit.load uses it."""

    @property
    def fallback(self) -> Any:
        """The value for a call that leaves the attribute out. None when there is none."""
        return self.suggested if self.required else self.default


@dataclass(frozen=True)
class Signature:
    """An operator on one compute unit, with overrides merged and rows expanded."""

    op_type: str
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    """The other keys of ops-info, such as `opFile.value`, in the order in which `op_build` writes them."""
    location: Location = field(default=NOWHERE, compare=False)

    @property
    def ports(self) -> tuple[Port, ...]:
        return self.inputs + self.outputs

    @property
    def parameters(self) -> tuple[Port | Attribute, ...]:
        return (*self.ports, *self.attributes)

    @property
    def row_count(self) -> int:
        return max((len(port.dtypes) for port in self.ports), default=1)

    @property
    def op_file(self) -> str:
        return self.settings.get("opFile.value") or snake_case(self.op_type)

    @property
    def op_interface(self) -> str:
        return self.settings.get("opInterface.value") or snake_case(self.op_type)

    @property
    def macro_names(self) -> tuple[str, ...]:
        """For each port, the `X` of the kernel's `DTYPE_X`."""
        inputs = [port.name for port in self.inputs]
        outputs = [f"{port.name}_ref" if port.name in inputs else port.name for port in self.outputs]
        return tuple(name.upper() for name in inputs + outputs)

    @property
    def kernel_parameters(self) -> tuple[str, ...]:
        """What CANN passes to the kernel's entry function."""
        names = [port.name for port in self.ports]
        if any(port.shape_depends_on_compute for port in self.outputs):
            names.append("output shapes")
        return (*names, "workspace", "tiling")


@dataclass(frozen=True)
class Definition:
    """What one `OP_ADD` registers."""

    op_type: str
    location: Location
    """Of `OP_ADD`."""
    base: Signature
    """Without any unit's overrides. The aclnn API follows this one."""
    units: Mapping[str, Signature]
    """By compute unit. Each is located at its `AddConfig`."""
    hooks: frozenset[str] = frozenset()
    """The functions that it names itself: `SetTiling`, `SetInferShape`, ..."""
    aicpu: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The description of an AI CPU operator. Its one unit is `aicpu`, where ports have no rows."""
    hccl_groups: Mapping[str, Location] = field(default_factory=dict, compare=False)
    """The attributes that `MC2().HcclGroup` names."""
    has_fallback: bool = False
    """Whether it calls `EnableFallBack`."""

    @property
    def kind(self) -> OperatorKind:
        return OperatorKind.AI_CPU if self.aicpu else OperatorKind.AI_CORE
