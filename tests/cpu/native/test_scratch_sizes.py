"""scratch_digests.json holds digests of what asc-devkit 82b89a15f answers, for all the units in turn."""

import json
from pathlib import Path

from tests.cpu.native.scratch_points import CHECKED_UNITS, digests, own_answers


def test_every_function_answers_as_cann_did(tmp_path, monkeypatch):
    lines = [line for unit in CHECKED_UNITS for line in own_answers(unit, tmp_path, monkeypatch)]
    assert digests(lines) == json.loads(Path(__file__).with_name("scratch_digests.json").read_bytes())
