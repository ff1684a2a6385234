"""`opkit new`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.options import DryRunOption, ProjectOption, UnitsOption, user_path
from opkit.cli.scaffolding import OpTypeOption, carry_out, changing, set_up_editor
from opkit.model.diagnostics import display_path
from opkit.model.errors import UsageError
from opkit.model.names import split_commas
from opkit.model.units import unit_names


def new(
    name: Annotated[
        str,
        typer.Argument(
            metavar="[NAME]", help="In snake case. With --from, it picks one operator.", show_default=False
        ),
    ] = "",
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Signatures in YAML, or msopgen's IR JSON."),
    ] = None,
    template: Annotated[
        str,
        typer.Option(
            "--template",
            "-t",
            metavar="NAME|PATH",
            show_default=False,
            help="elementwise, reduce, generic, another built-in, or a cookiecutter's folder. "
            "Default: generic for a signature with no formula, else the one that fits.",
        ),
    ] = "",
    expr: Annotated[
        str,
        typer.Option(metavar="FORMULA", show_default=False, help="What an elementwise operator computes."),
    ] = "",
    reduction: Annotated[
        str,
        typer.Option(metavar="KIND", show_default=False, help="Over the last axis: sum, mean, max or min."),
    ] = "",
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="TENSOR", help="NAME[:DTYPES[:FORMATS]][:optional|:dynamic]"),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "--output", "-o", metavar="TENSOR", help="As --input. An input's name makes it in-place."
        ),
    ] = None,
    attributes: Annotated[
        list[str] | None, typer.Option("--attr", "-a", metavar="ATTR", help="NAME[:TYPE][=DEFAULT]")
    ] = None,
    dtypes: Annotated[
        list[str] | None,
        typer.Option(
            "--dtype", "--dtypes", metavar="A,B", help="For tensors that name none. Default: float16,float32."
        ),
    ] = None,
    op_type: OpTypeOption = "",
    category: Annotated[
        str, typer.Option(metavar="FOLDER", show_default=False, help="Where it goes. Default: custom.")
    ] = "",
    units: UnitsOption = None,
    run_hooks: Annotated[
        bool, typer.Option("--run-hooks", help="Let your own template run its hooks.")
    ] = False,
    dry_run: DryRunOption = False,
    directory: ProjectOption = None,
) -> None:
    """Create an operator that validates, packages and passes its test.

    With only a name, it adds two tensors. With no name, on a terminal, it asks.

    Example: opkit new swish --expr 'y = x * sigmoid(alpha * x)' --category activation
    """
    from opkit.scaffold.create import plan_operators
    from opkit.scaffold.request import ScaffoldRequest

    request = ScaffoldRequest(
        name=name,
        op_type=op_type,
        inputs=tuple(inputs or ()),
        outputs=tuple(outputs or ()),
        attributes=tuple(attributes or ()),
        dtypes=split_commas(dtypes),
        units=unit_names(units),
        category=category,
        template=template,
        expression=expr,
        reduction=reduction,
    )
    if not (name or op_type or source):
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise UsageError(
                "the operator needs a name", "Give one, as in `opkit new my_op`, or use --from FILE."
            )
        from opkit.cli.questions import ask

        request = ask(request)
    if source and not (source := user_path(source, directory)).exists():
        raise UsageError(f"there is no file {source}")
    blueprints = request.read(source) if source else [request.blueprint()]
    with changing(directory) as project:
        created, changes = plan_operators(project, blueprints, run_hooks=run_hooks)
        report = [f"Created {operator.summary} in {display_path(operator.folder)}" for operator in created]
        report += (f"Registered the category in {display_path(path)}" for path in changes.edited)
        report.append(f"Next: opkit test {' '.join(operator.blueprint.name for operator in created)}")
        carry_out(changes, dry_run, report)
    if not dry_run:
        folders = list(dict.fromkeys(operator.folder for operator in created))
        set_up_editor(project.root, folders, [operator.blueprint.name for operator in created])
