"""What ascend950's compiler and hardware do, seen through a new operator."""

import shutil

import numpy as np
import pytest

from opkit import load
from opkit.model.errors import OpkitError

TABLE, INDEXES = np.arange(40, dtype=np.float32).reshape(10, 4), np.int64([3, -1, 12])
LOOP = "    for (uint64_t at ="


@pytest.fixture
def changed(opkit, tmp_path):
    def make(old, new, *options):
        opkit("new", "my_op", "--compute-unit", "ascend950", *(options or ("--template", "gather")))
        (kernel,) = tmp_path.rglob("arch35/my_op.h")
        assert old in kernel.read_text()
        kernel.write_text(kernel.read_text().replace(old, new, 1))
        return load(kernel.parents[2], compute_unit="ascend950")

    return make


def test_threads_share_a_variable_in_the_unified_buffer(changed):
    shared = (
        "__ubuf__ int64_t seen[2];\nif (Simt::GetThreadIdx() == 900) seen[1] = 3;\nSimt::ThreadBarrier();\n"
    )
    gather = changed(LOOP, f"{shared}rows = rows - seen[1];\n{LOOP}")
    assert gather(TABLE, INDEXES)[1].tolist() == TABLE[6].tolist()


def test_a_thread_that_leaves_a_tensor_is_reported_at_its_line(changed):
    gather = changed("gathered[at] = 0;", "gathered[at] = gathered[at + 1000] = 0;")
    with pytest.raises(OpkitError, match=r"my_op.h:\d+: error\[gm-write-out-of-bounds\]"):
        gather(TABLE, INDEXES)


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")
def test_clang_compiles_what_only_it_takes(changed):
    lanes = "typedef int32_t Lanes __attribute__((ext_vector_type(4)));\nLanes all = 3;\nrows -= all.w;\n"
    assert changed(LOOP, lanes + LOOP)(TABLE, INDEXES)[1].tolist() == TABLE[6].tolist()


@pytest.mark.parametrize(
    "barrier", ["", "Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();"]
)
def test_a_load_after_a_store_needs_a_barrier(changed, barrier, recwarn):
    store = "StoreWide(yAt + step * lanes, yWide, mask);"
    again = f"{store} {barrier} LoadWide(xWide, yAt + step * lanes, mask);"
    double = changed(store, again, "--expr", "y = x + x")
    assert np.array_equal(double(TABLE), 2 * TABLE)
    assert [item.rule for item in double.findings] == ([] if barrier else ["pipe-hazard"])
