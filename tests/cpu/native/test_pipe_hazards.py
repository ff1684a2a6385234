"""Accesses of one core that nothing orders. The kernels are in probes/hazards.cpp."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

PIPES = ("MTE2", "V", "MTE3", "S")
APIS = ("DataCopy", "Adds", "DataCopyPad", "GetValue")
FLAGS = [(first, then) for first in PIPES[:3] for then in PIPES if first != then]
ORDERINGS = [*FLAGS, ("MTE2", "MTE2"), ("V", "V"), ("ALL", "S")]


def hazards(probe, name, number, auto_sync=False, x=None, outputs=0):
    x = np.arange(24, dtype=np.float32) if x is None else x
    findings = probe.run(f"pipes_{name}", x, outputs, arguments=[number, auto_sync]).findings
    assert {finding.rule for finding in findings if finding.severity != "note"} <= {"pipe-hazard"}
    return [finding.message for finding in findings if finding.severity != "note"]


def unordered_apis(steps, auto_sync):
    """The manual's rules, on sets of calls: those issued to each pipe, and those done before its next."""
    issued, done, accesses, found = defaultdict(set), defaultdict(set), [], set()

    def order(first, then):
        done[then] |= issued[first] | done[first]

    for number, (kind, to, source) in enumerate(steps):
        if kind >= len(PIPES):
            order(*ORDERINGS[kind - len(PIPES)])
            continue
        pipe = PIPES[kind]
        writes, reads = {to} if kind < 2 else set(), {source} if kind > 0 else set()
        for earlier, its_pipe, its_writes, its_reads in accesses:
            meets = writes & (its_writes | its_reads) or reads & its_writes
            if meets and its_pipe != "S" and earlier not in done[pipe] | done["S"]:
                if auto_sync and (pipe == "S" or pipe == its_pipe == "V"):
                    order(its_pipe, pipe)
                else:
                    found.add(APIS[kind])
        accesses.append((number, pipe, writes, reads))
        issued[pipe].add(number)
        issued["ALL"].add(number)
    return found


@settings(max_examples=60)
@given(
    steps=st.lists(
        st.tuples(st.integers(0, 3) | st.integers(4, 15), st.integers(0, 2), st.integers(0, 2)),
        min_size=4,
        max_size=14,
    )
)
def test_a_random_kernel_has_the_hazards_that_the_rules_give(probe, steps):
    x = np.int32([[*step, *[0] * 5, *[number << 24] * 8] for number, step in enumerate(steps, 1)])
    found = {message.split()[0] for message in hazards(probe, "script", len(steps), x=x)}
    assert found == unordered_apis(steps, auto_sync=False)


@pytest.mark.parametrize(("first", "then"), [(first, then) for first in range(3) for then in range(4)])
def test_auto_sync_orders_vector_instructions_and_the_scalar_unit_only(probe, first, then):
    steps = [(first, 0, 0), (then, 0, 0)]
    x = np.int32([[*step, *[0] * 5, *[number << 24] * 8] for number, step in enumerate(steps, 1)])
    found = {message.split()[0] for message in hazards(probe, "script", 2, auto_sync=True, x=x)}
    assert found == unordered_apis(steps, auto_sync=True)


@pytest.mark.parametrize("auto_sync", [False, True])
def test_queues_order_the_pipes_of_their_position(probe, auto_sync):
    sound, no_input, no_output, wrong_queue = (
        "\n".join(hazards(probe, "queues", fault, auto_sync, outputs=24)) for fault in range(4)
    )
    assert sound == ""
    assert no_input.startswith(
        "Adds reads bytes 0 to 32 of src, which an earlier DataCopy may still be writing; put SetFlag and "
        "WaitFlag of HardEvent::MTE2_V, or EnQue and DeQue of a VECIN queue, between them"
    )
    assert "HardEvent::V_MTE3, or EnQue and DeQue of a VECOUT queue" in no_output
    assert "may still be reading; put SetFlag and WaitFlag of HardEvent::MTE3_MTE2 between" in wrong_queue


@pytest.mark.parametrize(
    ("name", "sound", "faulty", "expected"),
    [
        ("lanes", 0, 1, "bytes 0 to 4 of dst"),
        ("workspace", 1, 0, "bytes 0 to 32 of 'workspace'"),
        ("workspace", 2, 0, "HardEvent::MTE3_MTE2"),
        ("rewrite", 0, 1, "PipeBarrier<PIPE_V>()"),
        ("reduction", 0, 1, "HardEvent::V_S"),
        ("destroyed", 0, 1, "HardEvent::MTE2_V"),
    ],
)
def test_only_a_conflict_is_a_hazard(probe, name, sound, faulty, expected):
    assert hazards(probe, name, sound) == []
    (message,) = hazards(probe, name, faulty)
    assert expected in message


@pytest.mark.parametrize(("offset", "rule"), [(0, "pipe-hazard"), (8192, "gm-write-out-of-bounds")])
def test_bytes_outside_a_tensor_have_a_rule_of_their_own(probe, offset, rule):
    assert [
        finding.rule for finding in probe.run("pipes_outside", np.empty(0), 0, arguments=[offset]).findings
    ] == [rule]
