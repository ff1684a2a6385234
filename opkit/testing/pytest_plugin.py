"""What `opkit test` adds to pytest: an operator's failure is shown as its message, and once."""

from __future__ import annotations

from collections.abc import Generator

import pytest

from opkit.model.errors import OpkitError

_first_test_with: dict[str, str] = {}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and call.excinfo and isinstance(call.excinfo.value, OpkitError):
        message = str(call.excinfo.value)
        first = _first_test_with.setdefault(message, item.nodeid)
        report.longrepr = message if first == item.nodeid else f"As in {first.rpartition('/')[2]}."
    return report
