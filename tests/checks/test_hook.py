import re

import pytest
import yaml

from tests.trees import REPOSITORY

[HOOK] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_bytes())


@pytest.mark.parametrize(
    ("path", "runs"),
    [
        ("math/abs/op_host/config/ascend910b/abs_binary.json", True),
        ("math/abs/op_host/config/ascend910b/abs.json", True),
        ("math/abs/op_host/config/ascend910b/abs_simplified_key.ini", True),
        ("math/abs/op_host/ascend910b/abs_binary.json", True),
        ("math/abs/op_host/abs_def.cpp", True),
        ("math/abs/op_graph/abs_proto.h", True),
        ("op_host/add_custom.cpp", True),
        ("kernels/knn/op_host/arch35/knn.cpp", True),
        ("opkit.yaml", True),
        ("math/abs/tests/ut/op_host/test_abs_tiling.cpp", False),
        ("math/abs/op_host/op_api/aclnn_abs.cpp", False),
        ("math/abs/README.md", False),
        ("package.json", False),
    ],
)
def test_which_files_run_the_hook(path, runs):
    assert bool(re.search(HOOK["files"], path) and not re.search(HOOK["exclude"], path)) == runs
