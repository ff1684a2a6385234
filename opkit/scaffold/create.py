"""Blueprints become the files of new operators."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from opkit.edits.changes import Changes, NewFile
from opkit.model.definition import Signature
from opkit.model.errors import UsageError
from opkit.model.kernels import binary_json_text
from opkit.model.project import Folder
from opkit.read.project import Project
from opkit.read.signature import Blueprint, align_rows, refusal
from opkit.scaffold.abilities import check_signature_runs
from opkit.scaffold.destination import Destination, check_name_is_free
from opkit.scaffold.naming import check_operator_names, check_parameter_names
from opkit.scaffold.templates import Template, find_template, render
from opkit.scaffold.views import OperatorView

DEFAULT_DTYPES = ("float16", "float32")


class Created(NamedTuple):
    blueprint: Blueprint
    folder: Path

    @property
    def summary(self) -> str:
        """Such as `Swish(x, alpha=1.0) -> y [elementwise; ascend910b]`."""
        signature = self.blueprint.signature
        parameters = [port.name for port in signature.inputs]
        parameters += (
            f"{attr.name}={'...' if attr.required else repr(attr.default)}" for attr in signature.attributes
        )
        outputs = ", ".join(port.name for port in signature.outputs) or "nothing"
        details = f"{self.blueprint.template}; {', '.join(self.blueprint.units)}"
        return f"{signature.op_type}({', '.join(parameters)}) -> {outputs} [{details}]"


def plan_operators(
    project: Project, blueprints: Sequence[Blueprint], *, run_hooks: bool = False
) -> tuple[list[Created], Changes]:
    """Render everything in memory. Nothing is written until the changes are applied."""
    destination = Destination(project)
    changes = Changes(project.root)
    created: list[Created] = []
    for blueprint in blueprints:
        name, op_type, at = blueprint.name, blueprint.signature.op_type, blueprint.signature.location
        check_operator_names(name, op_type, at)
        if any(name == other.name or op_type == other.signature.op_type for other, _ in created):
            raise refusal(at, f"{op_type} is described twice", "Take one out, or choose one with NAME.")
        folder = destination.folder(name, blueprint.category, at)
        check_name_is_free(project, name, op_type, folder.area)
        blueprint = replace(
            blueprint,
            category=folder.category,
            units=blueprint.units or project.config.compute_units,
            template=blueprint.template or default_template(blueprint),
        )
        blueprint, files = _render_operator(blueprint, destination, folder, changes.notes, run_hooks)
        for relative, file in destination.with_cmake_files(folder, files).items():
            if place := destination.place(relative, name):
                changes.created[folder.path / place] = file
        destination.register(folder, changes)
        created.append(Created(blueprint, folder.path))
    if destination.is_new:
        units = dict.fromkeys(unit for blueprint, _ in created for unit in blueprint.units)
        destination.start_project(tuple(units), changes)
    changes.check()
    return created, changes


def default_template(blueprint: Blueprint) -> str:
    """A signature says nothing of what is computed, so one that comes with no formula gets `generic`."""
    if blueprint.reduction:
        return "reduce"
    has_signature = blueprint.signature.ports or blueprint.signature.attributes
    return "generic" if has_signature and not blueprint.expression else "elementwise"


def _render_operator(
    blueprint: Blueprint, destination: Destination, folder: Folder, notes: list[str], run_hooks: bool
) -> tuple[Blueprint, dict[str, NewFile]]:
    template = find_template(blueprint.template)
    planner = _planner(template)
    check_parameter_names(blueprint.signature)
    blueprint = planner.complete(blueprint)
    blueprint = replace(
        blueprint, signature=align_rows(blueprint.signature, blueprint.dtypes or DEFAULT_DTYPES)
    )
    _check_signature(blueprint.signature)
    if template.settings.get("ai_core", True):
        check_signature_runs(blueprint.signature, blueprint.units)

    op = OperatorView(blueprint, destination.dialect(folder).call, shares_folder=destination.is_flat)
    plan = planner.plan(blueprint, op)
    notes += plan.get("notes", ())
    variables = {
        "name": op.name,
        "op_type": op.type,
        "category": blueprint.category,
        "compute_units": list(op.units),
    }
    files = render(template, variables, {"op": op, "plan": plan}, run_hooks=run_hooks)
    if template.settings.get("binary_json"):
        text = NewFile(binary_json_text(blueprint.signature).encode())
        files = {f"op_host/config/{unit}/{op.name}_binary.json": text for unit in op.units} | files
    return blueprint, files


def _planner(template: Template) -> ModuleType:
    name = str(template.settings.get("planner", "generic"))
    if not name.isidentifier() or not find_spec(f"opkit.scaffold.planners.{name}") or name == "shared":
        raise UsageError(f"the template {template.layers[-1]} names the unknown planner {name!r}")
    return import_module(f"opkit.scaffold.planners.{name}")


def _check_signature(signature: Signature) -> None:
    check_parameter_names(signature)
    inputs = {port.name: port for port in signature.inputs}
    for output in signature.outputs:
        twin = inputs.get(output.name, output)
        if twin != output:
            message = f"the in-place output {output.name} differs from its input in kind, dtype or format"
            raise refusal(output.location, message, "They are one tensor. Make them agree, or rename one.")
    for attribute in signature.attributes:
        # CANN pastes a default into an ini file and into Python, and escapes nothing.
        text = attribute.default if isinstance(attribute.default, str) else ""
        if re.search(r"""["'\\]|\?\?|^\s|\s$""", text) or not text.isprintable():
            message = f"CANN's generators cannot carry the default {text[:80]!r} of {attribute.name}"
            hint = "Leave out quotes, backslashes, control characters, ?? and spaces at either end."
            raise refusal(attribute.location, message, hint)
