"""`opkit.package`."""

import inspect
import json

import pytest

import opkit as api
from opkit.api import toolchains
from opkit.api.packaging import PackageRequest
from opkit.cann.source import SourceToolchain
from opkit.cli.package import package as command
from opkit.model.errors import UsageError
from tests.trees import REPOSITORY


@pytest.fixture
def project(opkit, tmp_path):
    opkit("new", "first", "-u", "ascend910b", "-u", "ascend310p")
    opkit("new", "second", "-u", "ascend910b")
    return tmp_path


def test_it_writes_the_bytes_that_the_command_writes_and_prints_nothing(opkit, project, capfd):
    (by_command,) = opkit("package", "-u", "ascend310p", "--vendor", "acme", "--format", "json").json
    (written,) = api.package(project, compute_units="Ascend310P3", vendor="acme", output=project / "other")
    assert capfd.readouterr() == ("", "")
    assert written.path.parent == project / "other"
    assert written.path.read_bytes() == (project / by_command["path"]).read_bytes()
    assert [operator.op_type for operator in written.manifest.operators] == ["First"]
    assert [operator.name for operator in written.skipped] == ["second"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"toolchain": "gpu"}, "no toolchain 'gpu'"),
        ({"formats": ["zip"]}, "no format 'zip'"),
        ({"formats": "wheel"}, "a wheel cannot hold a source package"),
        ({"host_arch": "arm"}, "no host architecture 'arm'"),
        ({"ops": "frist"}, "Did you mean first"),
        ({"vendor": "a.b"}, "cannot be a vendor's name"),
        ({"jobs": -1}, "jobs is -1"),
        ({"no_tls": True}, "need --scheduler"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_written(project, options, message):
    with pytest.raises(UsageError, match=message):
        api.package(project, **options)
    assert not (project / "dist").exists()


def test_a_missing_project_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"there is no folder .*absent"):
        api.package(tmp_path / "absent")


class Labelled(SourceToolchain):
    def assemble(self, results):
        package = super().assemble(results)
        return package._replace(files={**package.files, "label.json": json.dumps(self.plan.units).encode()})


def test_a_toolchain_is_a_class_and_a_row(project, monkeypatch):
    monkeypatch.setitem(toolchains.TOOLCHAINS, "labelled", f"{__name__}:Labelled")
    (plain,) = api.package(project, output=project / "plain")
    (labelled,) = api.package(project, toolchain="labelled")
    assert labelled.manifest == plain.manifest
    assert labelled.path.read_bytes() != plain.path.read_bytes()


def test_the_manual_has_every_option():
    manual = (REPOSITORY / "docs/building.md").read_text(encoding="utf-8").partition("## From Python")[2]
    options = inspect.signature(PackageRequest).parameters
    assert [name for name in options if f"`{name}`" not in manual] == []
    # The command adds those about its output: --explain, --slowest and --dry-run.
    assert len(inspect.signature(command).parameters) == len(options) + 3
