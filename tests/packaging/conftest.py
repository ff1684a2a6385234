import os

import pytest

from tests.packaging.packages import make_opp


@pytest.fixture(autouse=True)
def npu_smi(tmp_path_factory, monkeypatch):
    """Hides the machine's NPUs. Call it to put in one chip."""
    folder = tmp_path_factory.mktemp("driver")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)

    def plug_in(chip="", board=""):
        (folder / "npu-smi").write_text(f"""#!/bin/sh
case "$*" in
"info -m") printf '\\t%s\\n' 'NPU ID  Chip ID  Chip Logic ID  Chip Name' '4  0  0  {chip}' '4  1  -  Mcu' ;;
"info -t board -i 4 -c 0") printf '\\tNPU Name   : {board}\\n' ;;
*) exit 2 ;;
esac
""")
        (folder / "npu-smi").chmod(0o755)

    plug_in()
    return plug_in


@pytest.fixture
def opp(tmp_path, monkeypatch):
    folder = make_opp(tmp_path / "cann")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(folder.parent))
    monkeypatch.setenv("ASCEND_OPP_PATH", str(folder))
    return folder
