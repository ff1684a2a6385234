import pytest

from opkit.cann import toolkit as discovery
from opkit.cann.toolchain import CannToolchain
from opkit.cann.toolkit import find_toolkit
from opkit.model.errors import OpkitError
from opkit.packaging.toolchain import BuildOptions
from tests.cann.projects import plan_of
from tests.trees import write_tree


def test_an_option_wins_over_the_environment_and_that_over_default_places(doubles, monkeypatch):
    old, new = doubles["8.1"], doubles["8.5"]
    assert find_toolkit() is None
    monkeypatch.setattr(discovery, "DEFAULT_BASES", (str(old.parent.parent),))
    assert find_toolkit().describe() == f"CANN 8.1.RC1 in {old} (a default place)"
    monkeypatch.setenv("ASCEND_TOOLKIT_HOME", str(new))
    assert find_toolkit().describe() == f"CANN 8.5.0 in {new} (ASCEND_TOOLKIT_HOME)"
    monkeypatch.setenv("ASCEND_HOME_PATH", str(old))
    assert (find_toolkit().root, find_toolkit().compiler_version) == (old, "7.7.0.1.238")
    assert find_toolkit(new.parent).describe() == f"CANN 8.5.0 in {new} (--toolkit)"


def test_another_toolkit_in_the_environment_is_not_mixed_in(doubles, monkeypatch):
    old, new = doubles["8.1"], doubles["8.5"]
    monkeypatch.setenv("PATH", str(new / "bin"), prepend=":")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(new))
    monkeypatch.setenv("ASCEND_OPP_PATH", str(new / "opp"))
    toolkit = find_toolkit(old)
    environment = toolkit.tools.process_environment()
    assert toolkit.require("asc_opc") == old / "bin/opc"
    assert environment["ASCEND_OPP_PATH"] == str(old / "opp") and environment["PATH"].startswith(str(old))


def test_a_variable_that_names_no_toolkit_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    with pytest.raises(OpkitError, match="ASCEND_HOME_PATH names"):
        find_toolkit()


def test_a_partial_toolkit_names_what_it_lacks(project, opkit):
    root = write_tree(project / ".cann", {"compiler/version.info": "Version=8.5.0\n"})
    assert "op_build" in find_toolkit(root).missing
    assert "has no op_build" in opkit("package", "--toolkit", root, status=1).err


def test_headers_that_upstream_includes_by_their_short_names_are_found(any_double):
    assert any((folder / "toolchain/slog.h").exists() for folder in find_toolkit().include_folders)


def test_a_cross_build_without_libraries_for_its_host_is_refused(double, project):
    with pytest.raises(OpkitError, match="no libraries for riscv64"):
        CannToolchain(plan_of(project), BuildOptions(compiler="g++", architecture="riscv64"))


def test_a_toolkit_installs_what_it_built(any_double, project, package, opkit):
    result = opkit("install", package("--ops", "shift").path, "--install-path", project / ".target")
    assert "graph mode skips" not in result.err
