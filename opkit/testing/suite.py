"""Finding operators' test files, and running pytest on them."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, TextIO

from opkit.call.settings import Settings
from opkit.model.project import Operator

_REFERENCE_TEST = """\
import pytest

from opkit.testing import cases


@pytest.mark.parametrize("case", cases(**{selection}), ids=str)
def test_matches_reference(case):
    case.check({reference})
"""
_ROW_TEST = """\
import pytest

from opkit.testing.st_cases import cases_in


@pytest.mark.parametrize("case", cases_in(**{selection}), ids=str)
def test_matches_golden(case):
    case.check()
"""
# `python -m` puts the current folder first, where a category called random would replace Python's module.
_RUN_PYTEST = "import sys; sys.path.append(sys.path.pop(0)); import pytest; sys.exit(pytest.main())"


def files_of_folder(folder: Path) -> list[Path]:
    """Only those directly in `tests/`: below it, CANN's repositories keep tests that need a device."""
    return sorted((folder / "tests").glob("test_*.py"))


def files_of(operator: Operator, neighbours: Sequence[Operator]) -> list[Path]:
    """Where a folder has several operators, a file that is named after one of them tests only that one."""
    others = {f"test_{other.name}" for other in neighbours if other.name != operator.name}
    return [file for file in files_of_folder(operator.folder.path) if file.stem not in others]


def write_reference_test(
    folder: Path, operator: Operator, reference: str, selection: Mapping[str, Any]
) -> Path:
    """`selection` holds arguments of `cases`, as literals."""
    arguments = {"path": str(operator.folder.path), "op": operator.op_type, **selection}
    file = folder / f"test_{operator.name}.py"
    text = _REFERENCE_TEST.format(selection=ascii(arguments), reference=ascii(reference))
    file.write_text(f"from math import inf, nan\n{text}", encoding="ascii")
    return file


def write_row_test(folder: Path, operator: Operator, unit: str) -> Path:
    arguments = {"path": str(operator.folder.path), "op": operator.op_type, "unit": unit}
    file = folder / f"test_{operator.name}.py"
    file.write_text(_ROW_TEST.format(selection=ascii(arguments)), encoding="ascii")
    return file


def run_pytest(files: Sequence[Path], settings: Settings, options: Sequence[str], log: TextIO) -> bool:
    """True when tests ran and all passed."""
    # Operators in different categories may have test files of one name, which only this import mode allows.
    defaults = ["--import-mode=importlib", "-p", "no:cacheprovider", "--tb=short", "--no-header", "-q", "-rN"]
    defaults += ["--continue-on-collection-errors", "-Wignore::opkit.call.findings.OperatorWarning"]
    defaults += ["-p", "opkit.testing.pytest_plugin", "--opkit-brief", f"--rootdir={_naming_root(files)}"]
    command = [sys.executable, "-c", _RUN_PYTEST, *defaults, *options, *map(str, files)]
    log.flush()
    environment = {**os.environ, **settings.to_environment()}
    return subprocess.run(command, env=environment, stdout=log).returncode == 0


def _naming_root(files: Sequence[Path]) -> Path:
    """pytest names a module by its path from here, and puts each folder of that path in `sys.modules`."""
    start = Path(os.path.commonpath([file.absolute().parent for file in files] or [Path.cwd()]))
    for root in (start, *start.parents):
        if not any(_is_module(file.absolute().relative_to(root).parts[0]) for file in files):
            return root
    return start


def _is_module(name: str) -> bool:
    return name in sys.stdlib_module_names or PathFinder.find_spec(name) is not None
