"""Calls of the extension in test_on_stand_ins.py, in a process that has the stand-ins. It prints each check."""

import ctypes
import math
import sys

import pytest
import torch
import torch_npu
from torch._dynamo.testing import CompileCounterWithBackend
from torch.autograd import forward_ad

# Operators that are written by hand may share the namespace.
own = torch.library.Library("acme", "DEF")
own.define("own(Tensor x) -> Tensor")
torch.ops.load_library(sys.argv[1])
ops, native, cann = torch.ops.acme, torch_npu.native, ctypes.CDLL("libascendcl.so")
cann.TestLastStream.restype = ctypes.c_void_p
X = torch.arange(24.0).reshape(4, 6)


def npu(tensor, device=0):
    return tensor.to(f"npu:{device}")


def check_calls_are_queued_and_nothing_waits():
    x = npu(X)
    waits = native.TestWaits()
    y = ops.twice(ops.twice(ops.twice(x)))
    assert (native.TestWaits(), cann.TestLiveDescriptors()) == (waits, 9)
    assert torch.equal(y.cpu(), 8 * X)


def check_the_current_stream_of_the_tensors_device_is_used():
    for device, stream in ((0, 1), (1, 1), (1, 0), (0, 0)):
        x, handle = npu(X, device), native.TestUseStream(device, stream)
        y = ops.twice(x)
        assert (y.device, native.TestCurrentDevice()) == (x.device, 0)
        assert torch.equal(y.cpu(), 2 * X)
        assert cann.TestLastStream() == handle


def check_views_are_made_dense_unless_the_operator_takes_them():
    x = npu(X)
    for view in (lambda t: t.t(), lambda t: t[1:], lambda t: t[1:, ::2], lambda t: t[:1].expand(3, 6)):
        assert torch.equal(ops.twice(view(x)).cpu(), 2 * view(X))
    assert ops.layout(x[1:, 2::2]).tolist() == [3, 2, 6, 2, 2, 1, 24, 8]


def check_shapes_are_right_however_they_recur():
    for rows in (*range(1, 40), *range(40, 0, -1), *[3, 4] * 3):
        assert ops.halve_rows(npu(torch.ones(rows, 6))).shape == ((rows + 1) // 2, 6)
    with pytest.raises(ValueError, match="no kernel serves"):
        ops.halve_rows(npu(torch.ones(4, 6).int()))


def check_nz_tensors():
    x = torch.ops.test_npu.mark_as_nz(npu(torch.ones(16, 32)))
    assert ops.layout(x).tolist() == [16, 32, 32, 1, 29, 4, 2, 1]
    assert torch.ops.test_npu.format_of(ops.to_nz(npu(torch.ones(16, 32)))) == 29


def check_every_kind_of_argument():
    x, whole = npu(X), npu(torch.ones(4, 12))
    version = whole._version
    echo, copies, extra = ops.everything([x, x], whole[:, ::2], [7], 0.5)
    assert whole._version > version
    assert (echo.tolist(), extra) == ([math.inf, ord("a"), 1, -1, 0.5, 1, 7, -1, 0], None)
    assert all(torch.equal(copy.cpu(), X) for copy in copies)
    assert torch.equal(whole.cpu()[:, ::2], 1 + X) and whole.cpu()[:, 1::2].eq(1).all()
    total = npu(torch.zeros(4, 6))
    version = total._version
    echo = ops.everything([x, x], total, [1, 2], 2, x[1], 3.0, "z", False, [4], [0.25], [False])[0]
    assert (echo.tolist(), total._version) == ([3, ord("z"), 0, 4, 0.25, 0, 2, 6, 0], version + 1)
    assert torch.equal(total.cpu(), 4 * X)


def check_a_hand_written_function():
    x = npu(torch.ones(2, 3, 4, 5))
    assert ops.by_hand(x.transpose(0, 1), 7, 1.5, 5, torch.int64, "m").tolist() == [15, 7, ord("m"), 0, 0]
    with pytest.raises(ValueError, match="n is out of range"):
        ops.by_hand(x, 7, 1.5, 128, torch.int64, "m")


def check_a_launcher():
    x, y = npu(X), npu(torch.zeros(4, 6))
    stream, waits = native.TestUseStream(0, 1), native.TestWaits()
    ops.scale(ops.twice(x)[1:], y, 1.5, 18)
    assert native.TestWaits() == waits
    assert torch.equal(y.cpu()[:3], 3 * X[1:]) and cann.TestLastStream() == stream
    native.TestUseStream(0, 0)
    for arguments, message in (
        ((x.t(), y, 1.0, 1), "must be contiguous"),
        ((npu(X.int()), y, 1.0, 1), "another type"),
        ((x, y, 1.0, 65536), "count is out of range"),
        ((x, y, 1.0, -1), "count is out of range"),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            ops.scale(*arguments)


def check_bad_calls_are_refused():
    x = npu(X)
    for call, message in (
        (lambda: ops.twice(npu(X.int())), "no kernel serves x=DT_INT32"),
        (lambda: ops.halve_rows(x[0]), r"two axes \(math/halve_rows/op_host/halve_rows_infershape.cpp:9\)"),
        (lambda: ops.everything([x, x], X, [1], 1), "total is on cpu"),
        (lambda: ops.everything([x, npu(X, 1)], x, [1], 1), "xs is on npu:1"),
        (lambda: ops.everything([x] * 257, x, [1], 1), "xs has 257 tensors"),
        (lambda: ops.changed(x), r"has aclnnChangedGetWorkspaceSize\(aclTensor\*,int64_t,"),
        (lambda: ops.missing(x), "No installed vendor has aclnnMissingGetWorkspaceSize"),
    ):
        with pytest.raises((ValueError, RuntimeError), match=message):
            call()


def check_each_failure_of_cann_is_raised_and_leaks_nothing():
    x = npu(X)
    for _ in range(2):
        ops.twice(x).cpu()
    # Two tensors, the first function and the launch.
    for call in range(1, 5):
        cann.TestFailAt(call)
        with pytest.raises(RuntimeError, match="injected"):
            ops.twice(x)
            torch.npu.synchronize()
        assert cann.TestLiveDescriptors() == 0


def check_one_graph_serves_three_batch_sizes():
    class Model(torch.nn.Module):
        def forward(self, x):
            return ops.twice(ops.halve_rows(x))

    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(Model(), backend=counter, dynamic=True, fullgraph=True)
    sizes = [{0: torch.export.Dim("batch", min=3)}]
    exported = torch.export.export(Model(), (npu(X),), dynamic_shapes=sizes).module()
    for batch in (5, 8, 31):
        x = torch.randn(batch, 6)
        for model in (compiled, exported):
            assert torch.equal(model(npu(x)).cpu(), 2 * x[: (batch + 1) // 2])
    assert counter.frame_count == 1


def check_gradients_are_refused_until_a_backward_is_attached():
    class Twice(torch.autograd.Function):
        forward = staticmethod(lambda context, x: ops.twice(x))
        backward = staticmethod(lambda context, gradient: ops.twice(gradient))

    x, ones = npu(X).requires_grad_(), npu(torch.ones(4, 6))
    with torch.autograd.set_multithreading_enabled(False):
        with pytest.raises(RuntimeError, match="not implemented"):
            torch.autograd.grad(ops.twice(x), x, ones)
        assert torch.autograd.grad(Twice.apply(x), x, ones)[0].cpu().eq(2).all()
        torch.library.register_autograd("acme::twice", Twice.backward)
        assert torch.autograd.grad(ops.twice(x), x, ones)[0].cpu().eq(2).all()
    with torch.no_grad():
        assert not ops.halve_rows(x).requires_grad
        with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward AD"):
            ops.halve_rows(forward_ad.make_dual(npu(X), ones))


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
        torch.npu.synchronize()
        assert cann.TestLiveDescriptors() == 0, name
        print(name)
