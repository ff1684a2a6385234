"""What `opkit package` shows of a build."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from opkit.actions.report import progress_line, slowest_kernels
from opkit.actions.runner import Progress
from opkit.api.packaging import WrittenPackage
from opkit.cli.output import console, count
from opkit.model.diagnostics import display_path

_SKIPS_SHOWN = 5


@contextmanager
def progress_display(explain: bool) -> Iterator[Callable[[Progress], None]]:
    """A bar in a terminal, and a line for each command elsewhere. Both show the commands' warnings."""

    def notes(progress: Progress, every_command: bool) -> str:
        result = progress.result
        if not result or not result.ran:
            return ""
        # A failure's log comes at the end, and the kernel compiler greets on every run.
        log = result.log.rstrip() if not result.problem and "warn" in result.raw_log.lower() else ""
        wanted = every_command or explain or log or result.problem
        return f"{progress_line(progress, explain)}\n{log}".rstrip() + "\n" if wanted else ""

    if not sys.stderr.isatty():
        yield lambda progress: print(notes(progress, True), end="", file=sys.stderr)
        return

    from rich import progress as bars
    from rich.table import Column

    name = bars.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = (bars.BarColumn(20), bars.MofNCompleteColumn(), bars.TimeElapsedColumn(), name)
    with bars.Progress(*columns, console=console(stderr=True), transient=True, expand=True) as bar:
        task = bar.add_task("", total=None)
        running: list[str] = []

        def update(progress: Progress) -> None:
            if progress.result is None:
                running.append(progress.action.name)
            elif progress.action.name in running:
                running.remove(progress.action.name)
            bar.update(task, completed=progress.done, total=progress.total, description="".join(running[-1:]))
            if text := notes(progress, False):
                bar.console.print(text, end="", soft_wrap=True)

        yield update


def print_summary(packages: Sequence[WrittenPackage], slowest: int | None) -> None:
    """The last lines name the packages."""
    skipped = list(dict.fromkeys(operator for package in packages for operator in package.skipped))
    if len(skipped) > _SKIPS_SHOWN:
        by_unit = Counter(operator.unit for operator in skipped)
        counts = ", ".join(f"{count(number, 'operator')} on {unit}" for unit, number in by_unit.items())
        print(f"Left out {counts}; `opkit list` gives the reason for each")
    else:
        for operator in skipped:
            print(f"Left out {operator.name} on {operator.unit}: {operator.reason}")

    results = [result for package in packages for result in package.results]
    ran = [result for result in results if result.ran]
    if slowest is None:
        kernels = slowest_kernels((result for result in ran if result.seconds >= 10), 5)
    else:
        kernels = slowest_kernels(results, slowest)
    if kernels:
        print(
            "Slowest kernels:", *(f"{item.seconds:8.1f} s  {item.action.name}" for item in kernels), sep="\n"
        )
    if actions := sum(package.actions for package in packages):
        print(f"Ran {count(len(ran), 'action')}; {actions - len(ran)} came from the cache")

    for package in packages:
        operators = package.manifest.operators
        kernel_count = sum(len(operator.kernels) for operator in operators)
        sizes = (
            f"{count(len({item.op_type for item in operators}), 'operator')}, {count(kernel_count, 'kernel')}"
        )
        for path in package.paths:
            print(f"Wrote a {package.manifest.label} with {sizes}: {display_path(path)}")


def summary_document(package: WrittenPackage, slowest: int | None) -> dict[str, Any]:
    manifest = package.manifest
    ran = [result for result in package.results if result.ran]
    return {
        "path": str(package.paths[0]),
        "paths": list(map(str, package.paths)),
        "vendor": manifest.vendor,
        "kind": manifest.kind.value,
        "compute_units": manifest.units,
        "architecture": manifest.architecture,
        "operators": [operator._asdict() for operator in manifest.operators],
        "skipped": list(map(vars, package.skipped)),
        "cached": package.actions - len(ran),
        "ran": [{"action": item.action.name, "reason": item.reason, "seconds": item.seconds} for item in ran],
        "slowest_kernels": [
            {"action": item.action.name, "seconds": item.seconds}
            for item in slowest_kernels(package.results, 10 if slowest is None else slowest)
        ],
    }
