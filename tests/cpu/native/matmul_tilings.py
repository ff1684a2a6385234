"""Random requests to `matmul_tiling`, and the manual's rules for its answers."""

from pathlib import Path

import numpy as np

import opkit
from opkit.model.units import UNITS

SOURCE = Path(__file__).parent / "probes/matmul_tilings.asc"
BITS = np.array([16, 16, 32, 8])
"""Of the dtypes that the probe numbers."""
ANSWER = (
    "accepted cores m n k base_m base_n base_k depth_a depth_b step_m step_n step_ka step_kb db_a db_b db_c"
)
REQUEST = "m n k dtype transpose_a transpose_b bias cores"


def records(names, count):
    return np.zeros(count, [(name, np.int32) for name in names.split()]).view(np.recarray)


def random_requests(count, unit):
    """With 0 cores, a request is for MatmulApiTiling."""
    rng, requests = np.random.default_rng(0), records(REQUEST, count)
    for axis in "mnk":
        requests[axis] = 2 ** rng.uniform(0, 15, count)
    requests["dtype"] = rng.integers(0, len(BITS), count)
    for switch in ("transpose_a", "transpose_b", "bias"):
        requests[switch] = rng.integers(0, 2, count)
    requests.cores = rng.integers(1, UNITS[unit].sizes.vector_cores + 1, count) * (rng.random(count) < 0.7)
    return requests


def answers_to(requests, unit):
    answers = records(ANSWER, len(requests))
    kernel = opkit.jit(SOURCE, compute_unit=unit, device="cpu", timeout=600)
    kernel(requests.view(np.int32, np.ndarray), answers.view(np.int32, np.ndarray), len(requests))
    return answers


def broken_rules(requests, answers, unit):
    """By rule, the first request whose answer breaks it."""
    r, t, sizes = requests[answers.accepted > 0], answers[answers.accepted > 0], UNITS[unit].sizes
    size = BITS[r["dtype"]] // 8
    of_a, of_b = t.base_m * t.base_k * size, t.base_n * t.base_k * size
    along_k = np.where((r.transpose_a == 0) & (r.transpose_b == 1), 32 // size, 16)
    rounds_a, rounds_b = (-(-t.k // (t.base_k * step)) for step in (t.step_ka, t.step_kb))
    rules = {
        "positive": np.all([t[name] > 0 for name in ANSWER.split()], axis=0),
        "cores": t.cores <= np.maximum(r.cores, 1),
        "all is covered": (t.cores == -(-r.m // t.m) * -(-r.n // t.n)) & (t.k == r.k),
        "within the matrix": (t.m <= r.m) & (t.n <= r.n),
        "L0A": of_a * t.db_a <= sizes.l0_a,
        "L0B": of_b * t.db_b <= sizes.l0_b,
        "L0C": t.base_m * t.base_n * 4 * t.db_c <= sizes.l0_c,
        "bias table": t.base_n * 4 * r.bias <= sizes.bias_table,
        "L1": of_a * t.depth_a + of_b * t.depth_b + t.base_n * 4 * r.bias <= sizes.l1,
        "depth of A": np.isin(t.depth_a / (t.step_m * t.step_ka), (1, 2)),
        "depth of B": np.isin(t.depth_b / (t.step_n * t.step_kb), (1, 2)),
        "fractals": (t.base_m % 16 == 0) & (t.base_n % 16 == 0) & (t.base_k % along_k == 0),
        "steps": ((rounds_a == 1) | (t.step_m == 1)) & ((rounds_b == 1) | (t.step_n == 1)),
        "rounds along K": (rounds_a % rounds_b == 0) | (rounds_b % rounds_a == 0),
    }
    return {name: r[~holds][0] for name, holds in rules.items() if not holds.all()}
