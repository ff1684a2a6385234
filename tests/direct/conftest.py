import pytest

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


@pytest.fixture
def source(tmp_path):
    files = {
        "scale.asc": SCALE,
        "detail/factor.h": '#include "../number.h"\n#ifndef FACTOR\n#define FACTOR NUMBER\n#endif\n',
        "number.h": "#define NUMBER 2\n",
    }
    return write_tree(tmp_path / "my 算子", files) / "scale.asc"
