"""`opkit test`."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.call_options import AttributesOption, DTypeOption, RangesOption, ShapesOption, case_selection
from opkit.cli.options import ProjectOption, UnitsOption, unit_names, user_path
from opkit.cli.output import count
from opkit.model.diagnostics import display_path
from opkit.model.errors import FindingsError, OpkitError, UsageError
from opkit.model.project import Operator
from opkit.model.units import AICPU_UNIT
from opkit.read.direct import direct_kernels
from opkit.read.project import Project, open_project, project_of
from opkit.runtime import suite
from opkit.runtime.device.names import device_index
from opkit.runtime.settings import Settings


def test(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OP]...", help="Operators, by name or folder. Default: all that have tests."),
    ] = None,
    units: UnitsOption = None,
    reference: Annotated[
        str,
        typer.Option(
            metavar="EXPRESSION", help="Compare one operator with NumPy, in place of its test files."
        ),
    ] = "",
    shapes: ShapesOption = None,
    dtype: DTypeOption = "",
    attributes: AttributesOption = None,
    ranges: RangesOption = None,
    coverage: Annotated[bool, typer.Option("--coverage", help="Report the lines that never ran.")] = False,
    lcov: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the line counts for lcov.")
    ] = None,
    sanitize: Annotated[bool, typer.Option("--sanitize", help="Build with ASan and UBSan.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on the runtime's warnings too.")] = False,
    timeout: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", show_default=False, help="The most CPU time for one call."),
    ] = 0,
    device: Annotated[
        str, typer.Option(metavar="cpu|npu[:N]", help="npu calls the installed operators through aclnn.")
    ] = "cpu",
    keyword: Annotated[str, typer.Option("-k", metavar="WORDS", help="Only these tests, as in pytest.")] = "",
    exit_first: Annotated[bool, typer.Option("-x", help="Stop at the first failure.")] = False,
    directory: ProjectOption = None,
) -> None:
    """Build operators for the CPU and run their pytest files.

    --shape, --dtype, --attr and --range describe the calls of --reference.

    Example: opkit test my_op --reference 'np.abs(x)'
    """
    if not reference and (shapes or dtype or attributes or ranges):
        raise UsageError("--shape, --dtype, --attr and --range go with --reference")
    on_cpu = device_index(device) is None
    if not on_cpu and (coverage or lcov):
        raise UsageError("coverage is counted on the CPU only")
    project = open_project(directory)
    direct = {
        target: _direct_tests(project, target, directory) for target in targets or [""] if not reference
    }
    found = [
        pair for target in targets or () for pair in _named(project, target, directory, direct.get(target))
    ]
    direct_files = [file for files in direct.values() for file in files]
    chosen_units = unit_names(units, aicpu=True)
    found = _one_of_twins(project, found, chosen_units)
    if reference and len(found) != 1:
        raise UsageError(f"--reference takes one operator, and got {len(found)}")
    found = found if targets else _one_of_twins(project, _all_tested(project, direct_files), chosen_units)
    by_unit = _by_unit(project, found, chosen_units, named=bool(targets)) if found else {}
    direct_units = [
        unit for unit in chosen_units or project.config.compute_units if direct_files and unit != AICPU_UNIT
    ]
    options = [*[f"-k={keyword}"] * bool(keyword), *["-x"] * exit_first]
    options += ["-Werror::opkit.runtime.findings.OperatorWarning"] * strict
    passed = True
    with tempfile.TemporaryDirectory(prefix="opkit-") as scratch:
        for unit in dict.fromkeys([*by_unit, *direct_units]):
            chosen, kernels = by_unit.get(unit, []), direct_files * (unit in direct_units)
            files = [*(file for _, own in chosen for file in own), *kernels]
            if reference:
                files = [
                    _reference_test(
                        Path(scratch), chosen[0][0], unit, reference, shapes, dtype, attributes, ranges
                    )
                ]
            elif untested := [operator for operator, own in chosen if not own]:
                file = untested[0].folder.path / "tests" / f"test_{untested[0].name}.py"
                hint = f"Add {display_path(file)}, or give --reference."
                raise OpkitError(f"{untested[0].name} has no test file", hint)
            print(
                f"Testing {count(len(chosen) + len(kernels), 'operator')} for {unit} on the {device.upper()}"
            )
            settings = Settings(unit, sanitize, scratch if coverage or lcov else "", timeout, device)
            passed &= suite.run_pytest(list(dict.fromkeys(files)), settings, options)
        if coverage or lcov:
            _report_coverage(Path(scratch), lcov)
    raise typer.Exit(not passed)


_Tested = tuple[Operator, list[Path]]


def _direct_tests(project: Project, target: str, directory: Path | None) -> list[Path]:
    """The test files of the direct-launch kernels that a name or a path stands for. "" stands for all."""
    path = user_path(Path(target), directory)
    if target and path.exists() and (kernels := direct_kernels(path, project.root)):
        return [kernel.test_file for kernel in kernels]
    everywhere = direct_kernels(project.root, project.root)
    return [kernel.test_file for kernel in everywhere if target in ("", kernel.name)]


def _named(project: Project, target: str, directory: Path | None, direct: list[Path] | None) -> list[_Tested]:
    path = user_path(Path(target), directory)
    if direct and not (path.is_dir() and project.folders_under(path)):
        return []
    if target.isidentifier() and not (path.is_dir() and project.folders_under(path)):
        operators = project.operators_named(target, aicpu=True)
        return _with_files(
            project, [operator for operator in operators if not operator.folder.area] or operators
        )
    if not path.exists():
        raise UsageError(f"there is no folder {target}")
    project = project_of(path, directory)
    folders = project.folders_under(path)
    if errors := project.read_errors(folders):
        raise FindingsError(f"{target} cannot be read", errors)
    found = _with_files(
        project, [operator for folder in folders for operator in project.read(folder).all_operators]
    )
    if not found:
        raise UsageError(f"there are no operators in {target}")
    return [pair for pair in found if pair[1]] or found


def _all_tested(project: Project, direct: list[Path]) -> list[_Tested]:
    folders = [folder for folder in project.folders if suite.files_of_folder(folder.path)]
    if errors := project.read_errors(folders):
        raise FindingsError("some operators cannot be read", errors)
    found = _with_files(
        project, [operator for folder in folders for operator in project.read(folder).all_operators]
    )
    if not found and not direct:
        hint = "`opkit new NAME` makes one, and `opkit test OP --reference EXPRESSION` needs no test file."
        raise OpkitError(f"no operator in {project.root} has a file tests/test_*.py", hint)
    if untested := len(project.folders) - len(folders):
        print(f"note: left out {count(untested, 'operator folder')} with no test file", file=sys.stderr)
    return [pair for pair in found if pair[1]]


def _with_files(project: Project, operators: Sequence[Operator]) -> list[_Tested]:
    return [
        (operator, suite.files_of(operator, project.read(operator.folder).all_operators))
        for operator in operators
    ]


def _one_of_twins(project: Project, found: list[_Tested], units: Sequence[str]) -> list[_Tested]:
    """Of an operator with both an AI Core and an AI CPU kernel, the latter is tested only when asked for."""

    def is_wanted(operator: Operator) -> bool:
        if not operator.definition.aicpu:
            return set(units) != {AICPU_UNIT}
        others = project.read(operator.folder).operators
        return AICPU_UNIT in units or all(other.op_type != operator.op_type for other in others)

    return [pair for pair in found if is_wanted(pair[0])] or found


def _by_unit(
    project: Project, found: list[_Tested], units: Sequence[str], named: bool
) -> dict[str, list[_Tested]]:
    """Without --compute-unit, an operator that has none of the project's units is tested on its own first."""
    by_unit: dict[str, list[_Tested]] = {}
    for pair in found:
        declared = list(pair[0].definition.units)
        own = [unit for unit in units or project.config.compute_units if unit in declared]
        problem = f"{pair[0].name} is not declared for {' or '.join(units) or 'any compute unit'}"
        own = own if units and not pair[0].definition.aicpu else own or declared[:1]
        if not own and named:
            raise OpkitError(problem, "`opkit add-unit` adds one.")
        if not own:
            print(f"note: {problem}", file=sys.stderr)
        for unit in own:
            by_unit.setdefault(unit, []).append(pair)
    if not by_unit:
        raise OpkitError("there is nothing to test")
    return by_unit


def _reference_test(
    folder: Path,
    operator: Operator,
    unit: str,
    reference: str,
    shapes: Sequence[str] | None,
    dtype: str,
    attributes: Sequence[str] | None,
    ranges: Sequence[str] | None,
) -> Path:
    from opkit.runtime.cases import cases
    from opkit.runtime.references import compile_expression

    signature = operator.definition.units[unit]
    selection = case_selection(signature, shapes, dtype, attributes, ranges)
    # A wrong call is reported here, and not as a failure of every case.
    compile_expression(reference, signature)
    cases(operator.folder.path, op=operator.op_type, compute_unit=unit, **selection)
    return suite.write_reference_test(folder, operator, reference, selection)


def _report_coverage(folder: Path, lcov: Path | None) -> None:
    from opkit.runtime.coverage import lcov_text, line_counts, missed_ranges

    counts = line_counts(folder)
    if lcov:
        lcov.write_text(lcov_text(counts), encoding="utf-8")
    rows = [
        (display_path(path), list(lines.values()), missed_ranges(lines)) for path, lines in counts.items()
    ]
    rows.append(("total", [hits for _, lines, _ in rows for hits in lines], []))
    width = max(len(name) for name, _, _ in rows)
    print(f"\n{'Coverage':<{width}}  Lines    Ran  Missed")
    for name, hits, missed in rows:
        share = 100 * sum(map(bool, hits)) // max(len(hits), 1)
        print(f"{name:<{width}}  {len(hits):>5}  {share:>4}%  {', '.join(missed)}".rstrip())
