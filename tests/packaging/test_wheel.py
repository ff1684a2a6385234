import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import distributions

import pytest

from opkit.model.cann_folders import host_architecture
from opkit.model.errors import UsageError
from opkit.packaging.format.manifest import PackageKind
from opkit.packaging.format.wheel import module_name, write_wheel
from tests.packaging.packages import package, sh, vendor_folder

SHOW = "import acme_ops, os; print(os.environ.get('ASCEND_CUSTOM_OPP_PATH'))"


def unzipped(folder, **options):
    with zipfile.ZipFile(write_wheel(package(**options), folder)) as wheel:
        wheel.extractall(folder)
    return folder / "acme_ops/vendors/acme"


def python(code, folder, **environment):
    return sh("-S", "-c", code, shell=sys.executable, cwd=folder, **environment)


def test_pip_installs_it_and_the_name_states_the_units(opkit, tmp_path):
    # Not imported: that would turn off the distutils of setuptools, which inductor needs.
    if "pip" not in {item.name for item in distributions()}:
        pytest.skip("needs pip")
    path = write_wheel(package(units=("ascend910_93",)), tmp_path, "1.2rc1")
    assert path.name == f"acme_ops-1.2rc1+cann.ascend910.93-py3-none-linux_{host_architecture()}.whl"
    pip = ("-m", "pip", "--isolated", "install", "--no-index", "--disable-pip-version-check")
    sh(*pip, "--target", tmp_path / "site", path, shell=sys.executable)
    result = python(SHOW, tmp_path / "site")
    assert (result.stdout, result.stderr) == (f"{tmp_path}/site/acme_ops/vendors/acme\n", "")
    opkit("inspect", "site/acme_ops")


def test_two_builds_give_the_same_bytes(tmp_path):
    first, second = (write_wheel(package(), tmp_path / name).read_bytes() for name in "ab")
    assert first == second


def test_the_loader_keeps_other_entries_and_adds_itself_once(tmp_path):
    vendor = unzipped(tmp_path)
    assert python(SHOW, tmp_path, ASCEND_CUSTOM_OPP_PATH="/other:").stdout == f"{vendor}:/other\n"
    late = "import sys; sys.modules['torch_npu'] = sys; " + SHOW
    result = python(late, tmp_path, ASCEND_CUSTOM_OPP_PATH=f"/other:{vendor}")
    assert (result.stdout, result.stderr) == (f"/other:{vendor}\n", "")


def test_a_rebuilt_vendor_on_the_path_outranks_the_wheels(tmp_path):
    vendor, rebuilt = unzipped(tmp_path), vendor_folder(tmp_path / "rebuilt")
    assert python(SHOW, tmp_path, ASCEND_CUSTOM_OPP_PATH=rebuilt).stdout == f"{rebuilt}:{vendor}\n"


@pytest.mark.parametrize("start", ["import torch_npu", "import ctypes; ctypes.CDLL('./libascendcl.so')"])
def test_the_loader_warns_when_cann_has_started(tmp_path, start):
    unzipped(tmp_path)
    (tmp_path / "torch_npu.py").touch()
    subprocess.run(["cc", "-shared", "-xc", os.devnull, "-o", tmp_path / "libascendcl.so"], check=True)
    assert "CANN was started before" in python(f"{start}; {SHOW}", tmp_path).stderr


def test_a_cpu_wheel_stays_off_the_search_path(tmp_path):
    unzipped(tmp_path, kind=PackageKind.CPU)
    assert python(SHOW, tmp_path).stdout == "None\n"


def test_a_file_that_record_does_not_list_is_damage(opkit, tmp_path):
    path = shutil.copy(write_wheel(package(), tmp_path), tmp_path / "a.whl")
    with zipfile.ZipFile(path, "a") as wheel:
        wheel.writestr("acme_ops/vendors/acme/extra.o", "x")
    assert "extra.o' does not match the wheel's RECORD" in opkit("inspect", path, status=1).err


def test_wrong_calls(tmp_path):
    with pytest.raises(UsageError, match="cannot finish a build"):
        write_wheel(package(kind=PackageKind.SOURCE), tmp_path)
    with pytest.raises(UsageError, match="not a wheel's version"):
        write_wheel(package(), tmp_path, "1-../x")


def test_module_names_can_be_imported():
    assert [module_name(name) for name in ("My-Lab.x", "3d", "_a")] == [
        "my_lab_x_ops",
        "vendor_3d_ops",
        "a_ops",
    ]
