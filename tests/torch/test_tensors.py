"""Tensors in `opkit.load`, `opkit.jit` and `opkit.testing`."""

from importlib.util import find_spec

import numpy as np
import pytest

import opkit
from opkit.call.findings import CallError
from opkit.testing import assert_close, cases
from tests.trees import REPOSITORY

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
if find_spec("torch"):
    import torch

SWISH = REPOSITORY / "samples/activation/scaled_swish"


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_tensors_of_any_layout_come_back_as_tensors(dtype):
    whole = torch.nn.Parameter(torch.randn(6, 10).to(getattr(torch, dtype)))
    for x in (whole, whole.t(), whole[1:, ::3], whole[:1].expand(4, 10), whole[0, 0], whole[:0]):
        y = opkit.load(SWISH)(x)
        assert y.is_contiguous() and not y.requires_grad
        torch.testing.assert_close(y, torch.nn.functional.silu(x.detach()), rtol=2e-2, atol=1e-3)


def test_arrays_still_come_back_as_arrays():
    assert type(opkit.load(SWISH)(np.ones(3, np.float32))) is np.ndarray


def test_out_is_written_and_autograd_hears_of_it():
    x, whole = torch.randn(8), torch.zeros(16)
    out = whole[::2]
    assert opkit.load(SWISH)(x, out=out) is out
    assert_close(whole[::2], torch.nn.functional.silu(x))
    assert whole._version > 0 and not whole[1::2].any()


@pytest.mark.parametrize("make", [lambda: torch.ones(3, device="meta"), lambda: torch.ones(3).to_sparse()])
def test_a_tensor_without_dense_memory_is_refused(make):
    with pytest.raises(CallError, match="dense tensors on the CPU"):
        opkit.load(SWISH)(make())


def test_a_launcher_writes_to_tensors(scaffolds):
    x, z = torch.arange(5.0), torch.zeros(5)
    opkit.jit(scaffolds / "my_direct/my_direct.asc", device="cpu")(x, x, z, 5)
    assert (z.tolist(), x._version) == ([0, 2, 4, 6, 8], 0) and z._version > 0


def test_references_of_pytorch():
    [case] = cases(SWISH / "tests", shapes=[(3, 9)], dtypes=["bfloat16"])
    for reference in (
        torch.nn.functional.silu,
        torch.nn.SiLU(),
        "F.silu(x)",
        lambda x, alpha: x * torch.sigmoid(alpha * x),
    ):
        case.check(reference)
    case.check(lambda x: x * x.sigmoid(), tensors=True)
    for wrong in (torch.relu, torch.nn.GELU(), "torch.tanh(x)"):
        with pytest.raises(AssertionError, match="differs from the reference"):
            case.check(wrong)
