import os

import pytest

from opkit.cli.app import run


@pytest.fixture(scope="session", autouse=True)
def own_inductor_cache(isolated_environment):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", f"{os.environ['OPKIT_CACHE_DIR']}-inductor")
        patch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
        yield


@pytest.fixture(scope="session")
def scaffolds(tmp_path_factory):
    """An operator from each template, under the template's name."""
    root = tmp_path_factory.mktemp("scaffolds")
    for template in ("elementwise", "reduce", "generic", "aicpu", "direct"):
        assert run(["new", f"my_{template}", "--template", template, "-C", str(root)]) == 0
    assert run(["new", "my_matmul", "--template", "matmul", "--dtype", "float32", "-C", str(root)]) == 0
    for template in ("gather", "scatter"):
        assert run(["new", f"my_{template}", "--template", template, "-u", "ascend950", "-C", str(root)]) == 0
    return root / "custom"
