"""opkit's indexes, keys and archives against a package that CANN 8.5.0 built, and against CANN's scripts."""

import json
import shutil
import subprocess
import sys

import pytest

from opkit.model.kernels import Kernel, KernelOptions
from opkit.model.keys import simplified_keys
from opkit.packaging.format import layout
from opkit.packaging.format.indexes import CompiledKernel, kernel_files, kernel_indexes, read_index
from opkit.packaging.format.metadata import ops_info_json
from opkit.packaging.format.package import write_tree
from tests.packaging.packages import cann_files

UNITS = ["ascend310p", "ascend910b"]


@pytest.fixture
def real(shared_data):
    return shared_data / "real-package"


def real_kernels(real, unit):
    paths = sorted((real / layout.KERNELS / unit).glob("*/*.json"))
    assert paths
    return [CompiledKernel(p.name.split("_")[0], p.parent.name, json.loads(p.read_bytes())) for p in paths]


def entries(index):
    """Without `multiKernelType`, which the real package's older generator never writes."""
    return {(op, e._replace(keys=frozenset(e.keys), multi_kernel=False)) for op in index for e in index[op]}


@pytest.mark.parametrize("unit", UNITS)
def test_the_index_has_the_real_keys_core_types_and_paths(real, tmp_path, unit):
    kernels = real_kernels(real, unit)
    write_tree(kernel_indexes(unit, kernels), tmp_path)
    binaries = {kernel.binary_path(unit) for kernel in kernels}
    expected = {
        pair for pair in entries(read_index(real / layout.kernel_index(unit))) if pair[1].binary in binaries
    }
    assert entries(read_index(tmp_path / layout.kernel_index(unit))) == expected
    assert len(expected) == len(kernels)

    for kernel in kernels:
        name = f"{layout.index_folder(unit)}/{kernel.op_file}.json"
        ours, theirs = (
            {
                entry["binInfo"]["jsonFilePath"]: entry
                for entry in json.loads((root / name).read_bytes())["binList"]
            }
            for root in (tmp_path, real)
        )
        assert ours[kernel.json_path(unit)].items() >= theirs[kernel.json_path(unit)].items()


@pytest.mark.parametrize("unit", UNITS)
def test_computed_keys_equal_the_compilers(real, unit):
    for kernel in real_kernels(real, unit):
        support = kernel.support
        entry = {side: support[side] for side in ("inputs", "outputs", "attrs") if side in support}
        options = KernelOptions(key_mode=support["simplifiedKeyMode"], impl_mode=support["implMode"])
        keys = simplified_keys(kernel.op_type, Kernel(entry), options, support["deterministic"])
        assert keys == support["simplifiedKey"]


@pytest.mark.parametrize("unit", UNITS)
def test_ops_info_is_written_byte_for_byte(real, unit):
    written = (real / layout.ops_info_file(unit)).read_bytes()
    assert ops_info_json(dict(reversed(json.loads(written).items()))) == written


@pytest.mark.parametrize("unit", UNITS)
def test_canns_config_assembly_writes_the_same_bytes(real, upstream, tmp_path, unit):
    script = upstream / "asc-devkit/cmake/asc/fwk_modules/util/ascendc_ops_config.py"
    shutil.copytree(real / layout.KERNELS / unit, tmp_path / layout.KERNELS / unit)
    command = [sys.executable, "-B", script, "-p", unit, "-s", unit, "-o", f"config/{unit}"]
    subprocess.run(command, cwd=tmp_path / layout.KERNELS, check=True)
    theirs = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*.json")}
    ours = kernel_files(unit, real_kernels(real, unit))
    assert {name: content for name, content in ours.items() if name.endswith(".json")} == theirs


def test_a_run_of_canns_makeself_is_read(opkit, upstream, tmp_path):
    tools = upstream / "CANN-8.1.RC1/Ascend/ascend-toolkit/8.1.RC1/tools"
    makeself = tools / "op_project_templates/ascendc/customize/cmake/util/makeself"
    write_tree(cann_files(), tmp_path / "tree/packages/vendors/acme")
    write_tree({"help.info": b"", "install.sh": b"exit 1\n"}, tmp_path / "tree")
    (tmp_path / "tree/packages/vendors/acme/op_impl/link").symlink_to("../version.info")
    options = "--help-header ./help.info --tar-format posix --gzip --complevel 4 --nomd5 --sha256"
    command = [
        "bash",
        makeself / "makeself.sh",
        "--header",
        makeself / "makeself-header.sh",
        *options.split(),
    ]
    subprocess.run(
        [*command, "./", "../cann.run", "version:1.0", "./install.sh"], cwd=tmp_path / "tree", check=True
    )
    assert "acme: 1 operator, 1 kernel" in opkit("inspect", "cann.run").out
    opkit("install", "cann.run", "--install-path", "root")
    assert "8.5.0" in (tmp_path / "root/vendors/acme/op_impl/link").read_text()
