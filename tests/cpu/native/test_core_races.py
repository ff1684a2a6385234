"""Accesses of two blocks that nothing orders. The kernels are in probes/hazards.cpp."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

READ, WRITE, FLAG, SYNC_ALL, SET_AFTER_WRITES, SET_AFTER_READS = range(6)
BLOCKS = 2


def races(probe, name, number, x, blocks):
    run = probe.run(f"pipes_{name}", x, 0, arguments=[number, True], blocks=blocks)
    assert run.completed
    return [finding.message for finding in run.findings if finding.rule == "gm-write-race"]


def published_at(script, step):
    """The first meeting by which the other block knows the access at this step to be complete."""
    is_read, is_flagged = script[step][0] == READ, False
    for later, (kind, _) in enumerate(script[step + 1 :], step + 1):
        is_flagged |= kind == FLAG
        by_writes = kind == SET_AFTER_WRITES and (is_flagged or not is_read)
        if kind == SYNC_ALL or by_writes or (kind == SET_AFTER_READS and is_read):
            return later
    return len(script)


def has_race(scripts):
    accesses = [
        (block, step, kind, place, published_at(script, step))
        for block, script in enumerate(scripts)
        for step, (kind, place) in enumerate(script)
        if kind in (READ, WRITE)
    ]
    return any(
        a[0] != b[0] and WRITE in (a[2], b[2]) and a[3] == b[3] and not (a[4] < b[1] or b[4] < a[1])
        for a, b in combinations(accesses, 2)
    )


OWN_STEPS = st.lists(
    st.tuples(st.integers(READ, FLAG), st.sampled_from([0, 2, 4])), min_size=BLOCKS, max_size=BLOCKS
)
MEETINGS = st.lists(
    st.tuples(st.integers(SET_AFTER_WRITES, SET_AFTER_READS), st.just(0)), min_size=BLOCKS, max_size=BLOCKS
)


@settings(max_examples=100)
@given(steps=st.lists(OWN_STEPS | MEETINGS | st.just([(SYNC_ALL, 0)] * BLOCKS), min_size=2, max_size=6))
def test_a_random_kernel_has_a_race_where_the_rules_give_one(probe, steps):
    scripts = list(zip(*steps, strict=True))
    assert bool(races(probe, "between_cores", len(steps), np.int32(scripts), BLOCKS)) == has_race(scripts)


def test_a_race_names_the_bytes_the_block_and_the_cure(probe):
    assert races(probe, "between_cores", 1, np.int32([[WRITE, 2], [READ, 2]]), 2) == [
        "DataCopyPad reads bytes 64 to 96 of 'workspace', which block 0 writes; on the device either may "
        "come first. Put SyncAll() between them, or give each block its own bytes"
    ]


def test_order_passes_through_a_third_block(probe):
    flags = np.zeros(64, np.int32)
    assert races(probe, "relay", 1, flags, 3) == []
    assert len(races(probe, "relay", 0, flags, 3)) == 1


@pytest.mark.parametrize("polls_with_copies", [False, True])
def test_a_flag_that_a_kernel_polls_for_orders_its_blocks(probe, polls_with_copies):
    assert probe("pipes_own_flags", np.empty(0), 1, np.int32, arguments=[polls_with_copies], blocks=3) == [2]


def test_a_read_straight_after_cleaning_the_cache_is_of_a_flag(probe):
    assert races(probe, "flag_already_set", 1, np.empty(0), 2) == []
    assert len(races(probe, "flag_already_set", 0, np.empty(0), 2)) == 1
