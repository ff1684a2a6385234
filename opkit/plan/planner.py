"""A project and a selection become plans: one for each package."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import FindingsError, OpkitError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.vendors import check_vendor_name
from opkit.plan.accounting import Unused, unused_files
from opkit.plan.assembly import assemble
from opkit.plan.following import Needs
from opkit.plan.gathering import distinct, gather
from opkit.plan.records import Plan, SkippedOperator
from opkit.plan.selection import Selection
from opkit.plan.splitting import by_category, by_host_libraries
from opkit.plan.survey import Entry, Survey, survey
from opkit.read.includes.project import BuildPurpose
from opkit.read.project import Project, no_operators

_NAMES_SHOWN = 40


class Planned(NamedTuple):
    plans: Sequence[Plan]
    warnings: Sequence[Diagnostic]
    unused: Sequence[Unused]


def make_plans(
    project: Project, selection: Selection, purpose: BuildPurpose, *, split_by_category: bool = False
) -> Planned:
    vendor = selection.vendor or project.config.vendor
    check_vendor_name(vendor, is_new=True)
    surveyed = _checked_survey(project, selection)
    parts = by_category(project, surveyed, vendor) if split_by_category else {vendor: surveyed}
    packages = [
        (name, package, gather(project, package.built, purpose))
        for name, part in parts.items()
        # The CPU runtime loads each operator's host code by itself.
        for package in ([part] if purpose.is_simulation else by_host_libraries(project, part))
    ]
    gatherings = [gathering for *_, gathering in packages]
    members = [member for gathering in gatherings for member in gathering.members]
    # The CPU compiles few of an operator's sources, and reports what those lack.
    _refuse_incomplete(
        [(entry, needs) for entry, needs in members if not (purpose.is_simulation and needs.is_read)]
    )
    plans = [
        replace(assemble(gathering, project.config, name), skipped=tuple(_skipped(package)))
        for name, package, gathering in packages
    ]
    found = (item for _, needs in members for item in needs.diagnostics if item.severity is Severity.WARNING)
    return Planned(
        plans, list(distinct([*surveyed.warnings, *found])), unused_files(project, selection, gatherings)
    )


def _refuse_incomplete(members: Sequence[tuple[Entry, Needs]]) -> None:
    errors = list(distinct(error for _, needs in members for error in needs.errors))
    if not errors:
        return
    # An operator cannot be excluded while another one depends on it.
    faulty = {entry.operator.folder for entry, needs in members if needs.errors}
    names = {
        entry.operator.name for entry, needs in members if needs.errors or faulty.intersection(needs.folders)
    }
    hint = "Mend them. `opkit list` gives the cause for each operator."
    if len(names) <= _NAMES_SHOWN and any(entry.operator.name not in names for entry, _ in members):
        hint = f"Mend them, or package the rest with --exclude {','.join(sorted(names))}"
    raise FindingsError("the selected operators are not whole, so nothing was built", errors, hint)


def _skipped(surveyed: Survey) -> Iterator[SkippedOperator]:
    for entry in surveyed.entries:
        if entry.skipped:
            operator = entry.operator
            yield SkippedOperator(
                operator.name, operator.op_type, operator.folder.full_category, entry.unit, entry.skipped
            )


def _checked_survey(project: Project, selection: Selection) -> Survey:
    from opkit.checks.run import check_selected

    surveyed = survey(project, selection)
    on_core, on_cpu = map(surveyed.of_kind, (OperatorKind.AI_CORE, OperatorKind.AI_CPU))
    entries = [entry for entry in on_core if entry.error or not entry.skipped]
    found = [*check_selected(project, [(entry.operator, entry.unit) for entry in entries])]
    found += (diagnostic for _, diagnostic in surveyed.unreadable)
    errors = list(dict.fromkeys(item for item in found if item.severity is Severity.ERROR))
    if errors := errors or [entry.error for entry in entries if entry.error]:
        hint = "Mend them, or leave their operators out with --exclude."
        raise FindingsError("the selected operators have errors, so nothing was built", errors, hint)
    for entry in on_cpu:
        if entry.named and entry.skipped:
            raise OpkitError(f"{entry.operator.name} cannot be built: {entry.skipped}")
    has_aicpu = any(not entry.skipped for entry in on_cpu)
    if not surveyed.units and not has_aicpu:
        raise OpkitError("no AI CPU operator can be built", "`opkit list` gives the reasons.")
    built = {entry.operator.name for entry in entries}
    for entry in on_core:
        if entry.named and entry.operator.name not in built:
            raise OpkitError(f"{entry.operator.name} cannot be built: {entry.skipped}")
    # Of the project's default units, a selection need not serve every one.
    needed = surveyed.units if selection.units or not (entries or has_aicpu) else ()
    for unit in needed if on_core or not has_aicpu else ():
        if not any(entry.unit == unit for entry in entries):
            reasons = [f"{entry.operator.name}: {entry.skipped}" for entry in on_core if entry.unit == unit]
            hint = "; ".join(reasons) if len(reasons) <= 3 else "`opkit list` gives the reason for each."
            raise OpkitError(f"no operator can be built for {unit}", hint or no_operators(project.root))
    # Other findings are for `validate`. These mean that the kernels are not built as the file seems to say.
    misread = (item for item in found if item.severity is Severity.WARNING and item.rule.startswith("ini-"))
    return replace(surveyed, warnings=(*surveyed.warnings, *dict.fromkeys(misread)))
