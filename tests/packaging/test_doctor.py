import pytest

from opkit.packaging.format import layout
from opkit.packaging.format.manifest import PackageKind
from tests.packaging.packages import vendor_folder


def doctor(opkit, *arguments, status=0):
    return opkit("doctor", *arguments, "--format", "json", status=status).json


@pytest.fixture
def vendors(opp, tmp_path, monkeypatch):
    first = vendor_folder(tmp_path / "vendors", vendor="first", ops=("Abs",))
    second = vendor_folder(tmp_path / "vendors", vendor="second", ops=("Abs", "Add"))
    listed = vendor_folder(opp / "vendors", vendor="listed", ops=("AddRelu",))
    forgotten = vendor_folder(opp / "vendors", vendor="forgotten", ops=("Sin",))
    (opp / "vendors/config.ini").write_text("load_priority=listed\n")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{first}::{second}:{first}")
    return first, second, listed, forgotten


def test_without_cann(opkit, monkeypatch):
    monkeypatch.setattr("opkit.cann.toolkit.DEFAULT_BASES", ())
    assert "Toolkit: none found" in opkit("doctor").out
    assert doctor(opkit)["toolchains"] == ["source", "cpu"]


def test_the_toolkit_why_it_was_chosen_and_what_it_lacks(opkit, opp, tmp_path, monkeypatch):
    report = doctor(opkit)
    assert report["toolkit"] == {"root": str(opp.parent), "release": "8.5.0", "reason": "ASCEND_HOME_PATH"}
    assert report["programs"]["op_build"] is None
    assert "cann" not in report["toolchains"]
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path))
    assert "does not belong to this toolkit" in opkit("doctor").out
    assert "holds no CANN toolkit" in opkit("doctor", "--toolkit", "absent", status=1).out


def test_search_order(opkit, vendors):
    sources = ["ASCEND_CUSTOM_OPP_PATH", "ASCEND_CUSTOM_OPP_PATH", "config.ini", None]
    listed = doctor(opkit)["vendors"]
    assert [(vendor["folder"], vendor["source"]) for vendor in listed] == list(
        zip(map(str, vendors), sources, strict=True)
    )
    text = opkit("doctor").out
    assert f"{vendors[0]} hides its Abs" in text
    assert "add forgotten to load_priority" in text


def test_who_provides_and_who_is_hidden(opkit, opp, vendors):
    def providers(name):
        return [(provider["folder"], provider["status"]) for provider in doctor(opkit, name)["providers"]]

    assert providers("abs") == [(str(vendors[0]), "used"), (str(vendors[1]), "hidden")]
    assert providers("Add") == [(str(vendors[1]), "used"), (str(opp / "built-in"), "hidden")]
    assert providers("aclnnAddReluGetWorkspaceSize") == providers("add_relu") == [(str(vendors[2]), "used")]


def test_why_nothing_provides_an_operator(opkit, vendors, npu_smi):
    assert "only in a vendor that CANN does not load" in opkit("doctor", "Sin", status=1).out
    assert "Did you mean AddRelu" in opkit("doctor", "aclnnAddRelo", status=1).out
    npu_smi("Ascend 310P3")
    assert "nothing provides Abs for this machine's ascend310p" in opkit("doctor", "Abs", status=1).out


def test_mistakes_in_the_search_path(opkit, opp, vendors, tmp_path, monkeypatch):
    cpu = vendor_folder(tmp_path, vendor="laptop", kind=PackageKind.CPU)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{tmp_path}:{tmp_path}/absent:{cpu}")
    (opp / "vendors/config.ini").write_text("# ours\nload_priority=listed\n")
    text = opkit("doctor", status=1).out
    assert f"needs a vendor's own folder here, such as {vendors[0]}" in text
    assert "does not exist" in text
    assert "a cpu package holds no NPU kernels" in text
    assert "reads only the first line" in text


def test_the_library_path_disagrees_with_the_search_path(opkit, tmp_path, monkeypatch):
    a, b = (vendor_folder(tmp_path, vendor=name, extra={layout.API_LIBRARY: b""}) for name in "ab")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{a}:{b}")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{b}/op_api/lib:{a}/op_api/lib")
    assert f"gets the one in {b}/op_api/lib" in opkit("doctor").out
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{a}/op_api/lib")
    assert "LD_LIBRARY_PATH" not in opkit("doctor").out
