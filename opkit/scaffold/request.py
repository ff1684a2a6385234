"""What flags or prompts ask for, on their own or on top of a file of signatures."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from opkit.model.definition import Signature
from opkit.model.errors import UsageError, did_you_mean
from opkit.read.signature import Blueprint, dtype_named, names_of
from opkit.scaffold.flags import parse_attribute, parse_tensor


@dataclass(frozen=True)
class ScaffoldRequest:
    name: str = ""
    op_type: str = ""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    category: str = ""
    template: str = ""
    expression: str = ""
    reduction: str = ""

    def blueprint(self) -> Blueprint:
        name, op_type = names_of(self.name, self.op_type)
        signature = Signature(
            op_type,
            tuple(map(parse_tensor, self.inputs)),
            tuple(map(parse_tensor, self.outputs)),
            tuple(map(parse_attribute, self.attributes)),
        )
        if (
            self.dtypes
            and signature.inputs
            and signature.outputs
            and all(port.dtypes for port in signature.ports)
        ):
            raise UsageError("--dtype has no effect, because every tensor names its own dtypes")
        return self._override(Blueprint(name, signature, dtypes=tuple(map(dtype_named, self.dtypes))))

    def read(self, path: Path) -> list[Blueprint]:
        """The file's operators. A name picks one of several, or renames the only one."""
        if self.inputs or self.outputs or self.attributes or self.dtypes:
            raise UsageError("--from gives the signature, so --input, --output, --attr and --dtype cannot")
        blueprints = _read_file(path)
        named = [each for each in blueprints if self.name in (each.name, each.signature.op_type)]
        if named and not self.op_type:
            blueprints = named[:1]
        elif self.name or self.op_type:
            if len(named or blueprints) > 1:
                names = [each.name for each in blueprints]
                hint = did_you_mean(self.name, names) or f"Pick one of {', '.join(names)}."
                raise UsageError(f"{path.name} has no operator {self.name or self.op_type!r}", hint)
            chosen = (named or blueprints)[0]
            name, op_type = names_of(self.name, self.op_type)
            blueprints = [replace(chosen, name=name, signature=replace(chosen.signature, op_type=op_type))]
        return [self._override(blueprint) for blueprint in blueprints]

    def _override(self, blueprint: Blueprint) -> Blueprint:
        return replace(
            blueprint,
            units=self.units or blueprint.units,
            category=self.category or blueprint.category,
            template=self.template or blueprint.template,
            expression=self.expression or blueprint.expression,
            reduction=self.reduction or blueprint.reduction,
        )


def _read_file(path: Path) -> list[Blueprint]:
    if path.suffix.lower() in (".yaml", ".yml"):
        from opkit.read.signature_yaml import read_signatures

        return read_signatures(path)
    from opkit.read.ir_json import read_ir

    return read_ir(path)
