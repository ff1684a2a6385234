"""Synchronisation bugs that upstream fixed: a rule names each before its fix, and not after."""

import json
import subprocess
import warnings

import numpy as np
import pytest

import opkit
from opkit.testing import OperatorError

RANDOM = np.random.default_rng(0)


def floats(*shape, dtype=np.float32):
    return RANDOM.random(shape).astype(dtype)


def indexes(*shape):
    return RANDOM.integers(1, 8, shape, np.int32)


def call(*inputs, **attributes):
    return inputs, attributes


HAZARDS = {
    "sinkhorn": call(floats(64, 256)),
    "masked_select_v3": call(RANDOM.integers(2**40, size=5000), RANDOM.random(5000) < 0.5),
}
ROWS, COLUMN, IMAGES = floats(96, 64), floats(96, 1), floats(64, 2, 1, 128, 128)
SCHEDULE_MODES = {
    "e69ecd35 math/non_finite_check": call([floats(100_000)]),
    "b2297405 conversion/diag_flat": call(floats(1000)),
    "19285746 loss/mse_loss_v2": call(floats(100_000), floats(100_000), reduction="mean"),
    "6e73036d norm/batch_norm_grad_v3": call(IMAGES, IMAGES, *[floats(2)] * 5),
    "a7630f9f index/top_k_top_p_sample": call(
        floats(4, 4096, dtype=np.float16),
        indexes(4),
        floats(4, dtype=np.float16),
        is_need_logits=True,
        out=[(4,), (4, 4096)],
    ),
    "24810e94 norm/deep_norm_grad": call(ROWS, ROWS, ROWS, floats(64), COLUMN, COLUMN),
    "ab465d7d loss/chamfer_distance_grad": call(
        *[floats(8, 64, 2)] * 2, *[indexes(8, 64)] * 2, *[floats(8, 64)] * 2
    ),
    "3fe53cfd foreach/foreach_norm": call([floats(100_000)], np.float32([2])),
    "e24af7fe quant/swi_glu_quant": call(ROWS, floats(2, 32), floats(2, 32), np.int32([40, 90])),
    "4501bc3f norm/rms_norm_grad": call(ROWS, ROWS, COLUMN, floats(64)),
}


@pytest.fixture
def findings_at(histories, tmp_path):
    def run(fix, revision, folder, inputs, attributes, unit="ascend910b", sought=""):
        (repository,) = histories.glob(f"*{fix['repo'].partition('/')[2]}")
        repository = repository / "repo" if (repository / "repo").is_dir() else repository
        root = tmp_path / (revision or "fix")
        root.mkdir()
        command = ["git", "-C", repository, "archive", fix["fix_commit"] + revision]
        leave_out = ["--exclude=tests", "--exclude=docs", "--exclude=experimental"]
        subprocess.run(
            ["tar", "-x", *leave_out], input=subprocess.check_output(command), cwd=root, check=True
        )
        operator = opkit.load(root / folder, project=root, compute_unit=unit)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                operator(*inputs, **attributes)
            except OperatorError as error:
                # Some leave a part of an output unwritten. The kernel has still run to its end.
                errors = {item.rule for item in error.findings if item.severity == "error"}
                if not errors <= {"output-unwritten", sought}:
                    raise
                return error.findings
        return operator.findings

    return run


@pytest.mark.parametrize("name", HAZARDS)
def test_a_hazard_is_found_at_the_parent_and_gone_at_the_fix(shared_data, findings_at, name):
    fixes = json.loads((shared_data / "sync-fixes.json").read_bytes())
    (fix,) = (
        each for each in fixes if each["operator"] == name and each["trial_checker"].startswith("finds")
    )

    def hazards(revision):
        found = findings_at(fix, revision, fix["op_dir"], *HAZARDS[name])
        # sinkhorn has another hazard, in another file, that no commit has mended.
        return [item for item in found if item.rule == "pipe-hazard" and str(item.path).endswith(fix["file"])]

    assert hazards("^")
    assert hazards("") == []


@pytest.mark.parametrize("name", SCHEDULE_MODES)
def test_a_missing_schedule_mode_is_found_at_the_parent_and_gone_at_the_fix(shared_data, findings_at, name):
    commit, folder = name.split()
    fixes = json.loads((shared_data / "schedule-mode-fixes.json").read_bytes())
    (fix,) = (each for each in fixes if each["fix_commit"].startswith(commit))
    before, after = (
        {item.rule for item in findings_at(fix, revision, folder, *SCHEDULE_MODES[name])}
        for revision in ("^", "")
    )
    assert "schedule-mode" in before
    assert "schedule-mode" not in after


def places(end, *shape):
    return RANDOM.integers(0, end, shape, np.int32)


def adam(length):
    state, numbers = (
        floats(length, dtype=np.float16),
        np.float16([[0.1], [0.9], [0.9], [1e-3], [1], [1], [0.1], [0.1]]),
    )
    return call(state, state, state, *numbers[:4], state, *numbers[4:], out=[(length,)] * 3)


def batch_norm(shape):
    return call(floats(*shape), floats(*shape), *[floats(shape[1])] * 3, data_format="NCHW")


def max_pool():
    inputs = floats(1, 1, 400, 400), floats(1, 1, 201, 201), places(160_000, 1, 1, 201, 201)
    return call(*inputs, ksize=[200, 200], strides=[1, 1], pads=[0, 0])


HAZARD = "pipe-hazard"
# By commit: the rule, the file of the finding where the fix is in its caller, and the call.
FIXES_950 = {
    "9fa704ee": (HAZARD, "", lambda: call(floats(128, 50_000))),
    "a0bc12f0": (HAZARD, "", lambda: call(places(50, 400, 1), floats(400, 300), np.int32([50, 300]))),
    "a4dff715": (HAZARD, "", lambda: call(floats(50, 300), places(50, 20), np.float32(2))),
    "74d43ef3": (
        HAZARD,
        "scatter_add_common.h",
        lambda: call(floats(4000, 4000), places(4000, 3000), floats(3000, 4000)),
    ),
    "366a307b": (HAZARD, "", max_pool),
    "720451f9": (
        HAZARD,
        "",
        lambda: call(floats(1, 130, 2, 2, 8), floats(1, 130, 2, 4, 16), data_format="NCDHW"),
    ),
    "1fbb1d5f": ("flag-never-set", "", lambda: batch_norm((600, 130, 1, 8, 8))),
    "7df93a44": ("operand-overlap", "", lambda: adam(2_000_000)),
}


@pytest.mark.parametrize("commit", FIXES_950)
def test_a_bug_on_ascend950_is_found_at_the_parent_and_gone_at_the_fix(
    upstream, shared_data, findings_at, monkeypatch, commit
):
    fixes = json.loads((shared_data / "sync-fixes.json").read_bytes())
    (fix,) = (each for each in fixes if each["fix_commit"].startswith(commit) and each["unit"] == "ascend950")
    rule, file, make = FIXES_950[commit]
    monkeypatch.setenv("OPKIT_DETERMINISTIC", str(int(fix["operator"] == "scatter_nd")))
    monkeypatch.setenv("OPKIT_CHECKOUTS", str(upstream))
    inputs, attributes = make()

    def found(revision):
        findings = findings_at(fix, revision, fix["op_dir"], inputs, attributes, "ascend950", rule)
        return [
            item for item in findings if item.rule == rule and str(item.path).endswith(file or fix["file"])
        ]

    assert found("^")
    assert found("") == []
