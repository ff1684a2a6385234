"""What `opkit show --shape` says a call costs."""

import pytest

TILING, KERNEL = "math/scale/op_host/scale_tiling.cpp", "math/scale/op_kernel/scale.cpp"
COPY_IN = "DataCopyPad(tile, in[done], bytes, DataCopyPadExtParams<T>{});"


@pytest.fixture
def cost(opkit, project):
    call = ("show", "-C", project, "scale", "--format", "json", "--shape")
    return lambda elements: opkit(*call, str(elements)).json[0]["cost"]


def test_the_counts_are_those_of_the_kernel(cost):
    found = cost(2500)
    each = {"calls": 3, "bytes": 10000}
    assert found["pipes"] == {"S": {"calls": 0, "bytes": 0}, "V": each, "MTE2": each, "MTE3": each}
    assert (found["tensors"]["x"]["read"], found["tensors"]["x"]["runs"]) == (10000, 3)
    assert (found["tensors"]["y"]["written"], found["tensors"]["y"]["read"]) == (10000, 0)
    assert (found["working_cores"], found["cores"], found["imbalance"], found["advice"]) == (1, 48, 1, [])


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        (COPY_IN, f"{COPY_IN} PipeBarrier<PIPE_ALL>(); {COPY_IN}", "x is read twice"),
        ("TILE = 1024", "TILE = 64", "x is mostly copied in runs of under 512 bytes"),
        ("TILE = 1024", "TILE = 16", "vector instructions cover less than one repeat"),
        (
            COPY_IN,
            "for (int i = 0; i < count; ++i) tile(i) = in.GetValue(done + i);",
            "one element at a time",
        ),
    ],
)
def test_advice_follows_from_the_counts(cost, edit, old, new, advice):
    edit(KERNEL, old, new)
    assert any(advice in text for text in cost(4096)["advice"])


def test_the_balance_between_cores(cost, edit):
    assert cost(100_000)["advice"] == ["only 1 of 48 cores work; split the call further"]
    edit(TILING, "SetBlockDim(1)", "SetBlockDim(2)")
    edit(
        KERNEL,
        "done = 0; done < data.length;",
        "done = GetBlockIdx() * 7168; done < 7168 + GetBlockIdx() * 1024;",
    )
    found = cost(8192)
    assert (found["working_cores"], found["imbalance"]) == (2, 7 / 4)
    assert found["advice"] == ["the busiest core has 1.8 times the mean load; share the work more evenly"]


def test_the_busiest_pipe(cost, edit):
    assert cost(1024)["busiest_pipe"] == "MTE2"
    edit(KERNEL, "Add(tile, tile, tile, count);", "for (int i = 0; i < 9; ++i) Add(tile, tile, tile, count);")
    assert cost(1024)["busiest_pipe"] == "V"
