from importlib.util import find_spec

import pytest


@pytest.fixture(scope="session")
def torch_npu(npu_toolkit, tmp_path_factory):
    """PyTorch, and the stand-in for torch_npu."""
    if not find_spec("torch"):
        pytest.skip("needs PyTorch")
    from tests.doubles.torch_npu import install_torch_npu

    return install_torch_npu(tmp_path_factory.mktemp("site"), npu_toolkit / "lib64")
