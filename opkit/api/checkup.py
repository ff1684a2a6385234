"""What `opkit doctor` finds out about this machine."""

from __future__ import annotations

from pathlib import Path

from opkit.actions.tools import find_compiler
from opkit.api.toolchains import TOOLCHAINS, toolchain_named
from opkit.cann.toolkit import find_toolkit
from opkit.model.diagnostics import Severity, unplaced
from opkit.model.errors import OpkitError
from opkit.packaging.doctor.checkup import Checkup, check_environment
from opkit.packaging.install.search_path import opp_folder


def check_this_machine(toolkit: Path | None, op: str) -> Checkup:
    problems = []
    found = compiler = None
    try:
        found = find_toolkit(toolkit)
    except OpkitError as error:
        problems.append(unplaced("environment", Severity.ERROR, f"{error.message}. {error.hint}"))
    try:
        compiler = Path(find_compiler())
    except OpkitError as error:
        problems.append(unplaced("environment", Severity.WARNING, f"{error.message}. {error.hint}"))
    checkup = check_environment(found, compiler, found.opp if found and toolkit else opp_folder(), op)
    working = [name for name in TOOLCHAINS if toolchain_named(name).works_with(checkup.programs)]
    return checkup._replace(problems=checkup.problems + problems, toolchains=working)
