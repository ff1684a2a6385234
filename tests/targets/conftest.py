import pytest

from tests.doubles.npu import copy_toolkit, make_npu_toolkit
from tests.trees import write_tree

SCALE = """\
#include "acl/acl.h"
#include "detail/factor.h"

__global__ KERNEL_TYPE void scale(__gm__ const float* x, __gm__ float* y, int count, float bias)
{
    for (int i = 0; i < count; ++i) y[i] = x[i] * FACTOR + bias;
}

extern "C" void launch(aclrtStream stream, const float* x, float* y, int count, float bias)
{
    scale<<<1, nullptr, stream>>>(x, y, count, bias);
}

extern "C" int factor() { return FACTOR; }
"""


@pytest.fixture(scope="session")
def npu_toolkit(tmp_path_factory):
    return make_npu_toolkit(tmp_path_factory.mktemp("cann"))


@pytest.fixture
def toolkit(npu_toolkit, tmp_path, monkeypatch):
    """A toolkit and a cache that the test may change."""
    root = copy_toolkit(npu_toolkit, tmp_path / "Ascend/cann")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))
    monkeypatch.setenv("OPKIT_CACHE_DIR", str(tmp_path / "cache"))
    return root


@pytest.fixture
def source(tmp_path):
    files = {
        "scale.asc": SCALE,
        "detail/factor.h": '#include "../number.h"\n#ifndef FACTOR\n#define FACTOR NUMBER\n#endif\n',
        "number.h": "#define NUMBER 2\n",
    }
    return write_tree(tmp_path / "my 算子", files) / "scale.asc"
