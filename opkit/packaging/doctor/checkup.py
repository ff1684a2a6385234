"""What this machine can build, and what CANN will load on it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from opkit.model.diagnostics import Diagnostic, Severity, unplaced
from opkit.model.errors import did_you_mean
from opkit.model.units import AICPU_UNIT
from opkit.packaging.doctor.diagnosis import (
    Provider,
    Vendor,
    environment_problems,
    is_named,
    operators_by_place,
    survey,
)
from opkit.packaging.install.machine import HostMachine, this_machine
from opkit.packaging.toolchain import COMPILER


class ToolkitFacts(Protocol):
    """What the build layer's discovery gives."""

    def describe(self) -> str: ...
    @property
    def root(self) -> Path: ...
    @property
    def reason(self) -> str: ...
    @property
    def release(self) -> str: ...
    @property
    def opp(self) -> Path: ...
    @property
    def parts(self) -> Mapping[str, Path | None]: ...


class Checkup(NamedTuple):
    toolkit: ToolkitFacts | None
    machine: HostMachine
    programs: Mapping[str, Path | None]
    vendors: list[Vendor]
    providers: list[Provider]
    """Of the operator that was asked about."""
    problems: list[Diagnostic]
    toolchains: Sequence[str] = ()
    """Those that work here."""

    @property
    def healthy(self) -> bool:
        problems = self.problems + [problem for vendor in self.vendors for problem in vendor.problems]
        return all(problem.severity is not Severity.ERROR for problem in problems)

    def document(self) -> dict[str, Any]:
        toolkit = self.toolkit
        return {
            "toolkit": toolkit
            and {"root": str(toolkit.root), "release": toolkit.release, "reason": toolkit.reason},
            "architecture": self.machine.architecture,
            "npu_units": self.machine.units,
            "toolchains": self.toolchains,
            "programs": {name: path and str(path) for name, path in self.programs.items()},
            "vendors": [vendor.document() for vendor in self.vendors],
            "providers": [{**item._asdict(), "folder": str(item.folder)} for item in self.providers],
            "problems": [problem.document() for problem in self.problems],
        }


def check_environment(
    toolkit: ToolkitFacts | None, compiler: Path | None, opp: Path | None, op: str = ""
) -> Checkup:
    problems: list[Diagnostic] = []
    programs = {COMPILER: compiler, **(toolkit.parts if toolkit else {})}
    if toolkit:
        problems += _toolkit_problems(toolkit, opp)
        opp = opp or toolkit.opp
    machine = this_machine(opp)
    vendors = survey(opp, machine)
    problems += environment_problems(opp, vendors)
    providers = []
    if op:
        offered = operators_by_place(opp, vendors)
        providers = [provider for provider in offered if is_named(provider.op_type, op)]
        problems += _operator_problems(op, providers, offered, machine)
    return Checkup(toolkit, machine, programs, vendors, providers, problems)


def _toolkit_problems(toolkit: ToolkitFacts, opp: Path | None) -> Iterator[Diagnostic]:
    if missing := [name for name, path in toolkit.parts.items() if path is None]:
        yield unplaced(
            "environment",
            Severity.WARNING,
            f"the toolkit cannot build operators: it lacks {', '.join(missing)}",
        )
    if opp is None:
        yield unplaced(
            "environment", Severity.WARNING, "ASCEND_OPP_PATH is not set; source the toolkit's set_env.sh"
        )
    elif os.path.realpath(opp) != os.path.realpath(toolkit.opp):
        yield unplaced(
            "environment",
            Severity.WARNING,
            f"ASCEND_OPP_PATH is {opp}, which does not belong to this toolkit",
        )


def _operator_problems(
    op: str, providers: list[Provider], offered: list[Provider], machine: HostMachine
) -> Iterator[Diagnostic]:
    units = {provider.unit for provider in providers if provider.status == "used"}
    if not providers:
        nearest = did_you_mean(op.removeprefix("aclnn"), {provider.op_type for provider in offered})
        advice = nearest or "Install its package, and source its bin/set_env.bash."
        yield unplaced("environment", Severity.ERROR, f"nothing on the search path provides {op}. {advice}")
    elif not units:
        yield unplaced(
            "environment", Severity.ERROR, f"{op} is installed only in a vendor that CANN does not load"
        )
    elif machine.units and units.isdisjoint((*machine.units, AICPU_UNIT)):
        yield unplaced(
            "environment",
            Severity.ERROR,
            f"nothing provides {op} for this machine's {', '.join(machine.units)}",
        )
