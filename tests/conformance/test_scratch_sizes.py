"""The library's scratch sizes and tilings, beside scratch_points.cpp built against CANN's sources."""

import subprocess

import pytest

from opkit.model.units import UNITS
from tests.cpu.native.scratch_points import CHECKED_UNITS, own_answers


@pytest.mark.parametrize("unit", CHECKED_UNITS)
def test_each_function_equals_canns_at_1000_points(scratch_peer, unit, tmp_path, monkeypatch):
    theirs = subprocess.check_output([scratch_peer, UNITS[unit].soc], text=True).splitlines()
    ours = own_answers(unit, tmp_path, monkeypatch)
    assert len(ours) == len(theirs) > 100_000
    differences = {
        own.partition(" ")[0]: (own, other) for own, other in zip(ours, theirs, strict=True) if own != other
    }
    assert differences == {}
