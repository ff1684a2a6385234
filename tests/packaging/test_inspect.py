import gzip
import shutil
import subprocess
import tarfile

import pytest

from opkit.model.cann_folders import host_architecture
from opkit.packaging.format import layout
from opkit.packaging.format.package import write_tree
from opkit.packaging.format.wheel import write_wheel
from tests.packaging.packages import (
    cann_files,
    edit_json,
    makeself_file,
    package,
    run_file,
    tar_member,
    vendor_folder,
    wheel_like,
)

OPTIONS = {"ops": ("Abs", "AddRelu"), "units": ("ascend310p", "ascend910b")}
KERNEL = f"{layout.kernel_folder('ascend910b', 'abs')}/Abs_a.o"


def report(opkit, path, *arguments, status=0):
    (vendor,) = opkit("inspect", path, "--format", "json", *arguments, status=status).json["vendors"]
    return vendor


def cann_run(folder):
    members = [
        tar_member(f"./packages/vendors/acme/{name}", data) for name, data in cann_files(**OPTIONS).items()
    ]
    link = tar_member("./packages/vendors/acme/op_api/link", type=tarfile.SYMTYPE, linkname="../version.info")
    return makeself_file(folder / "cann.run", gzip.compress(b"".join([link, *members, bytes(1024)])))


def real_makeself_run(folder):
    makeself = shutil.which("makeself") or pytest.skip("needs makeself")
    write_tree(cann_files(**OPTIONS), folder / "tree/packages/vendors/acme")
    subprocess.run([makeself, "-q", "--sha256", "tree", "real.run", "label", "false"], cwd=folder, check=True)
    return folder / "real.run"


def framework_wheel(folder):
    files = {f"lib/packages/vendors/acme/{name}": data for name, data in cann_files(**OPTIONS).items()}
    (folder / "lib.whl").write_bytes(wheel_like({**files, "lib/vendors/six/__init__.py": b""}))
    return folder / "lib.whl"


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: run_file(folder, **OPTIONS),
        lambda folder: write_wheel(package(**OPTIONS), folder),
        lambda folder: vendor_folder(folder, **OPTIONS),
        lambda folder: vendor_folder(folder / "root/vendors", **OPTIONS).parent.parent,
        cann_run,
        real_makeself_run,
        framework_wheel,
    ],
)
def test_every_form_reads_alike_and_installs(opkit, tmp_path, make):
    path = make(tmp_path)
    opkit("install", path, "--install-path", "installed")
    for vendor in (report(opkit, path), report(opkit, "installed/vendors/acme")):
        assert (vendor["vendor"], vendor["operator_count"], vendor["kernel_count"]) == ("acme", 2, 4)
        assert (vendor["units"], vendor["toolkit_version"]) == (["ascend310p", "ascend910b"], "8.5.0")
        assert vendor["problems"] == []
    assert not list(tmp_path.glob("*.ran"))


def test_combinations_and_keys_for_each_unit(opkit, tmp_path):
    path = run_file(tmp_path, **OPTIONS)
    text = opkit("inspect", path, "--ops", "add_relu").out
    assert text.count("x: float32 ND -> y: float32 ND") == 2
    assert "Abs" not in text
    assert "Abs/d=0,p=0/1,2/1,2" in report(opkit, path)["operators"][0]["keys"]
    assert "Did you mean AddRelu?" in opkit("inspect", path, "--ops", "AddRelo", status=1).err


def test_differences_from_the_manifest(opkit, tmp_path):
    folder = vendor_folder(tmp_path)
    (folder / KERNEL).write_bytes(b"other")
    (folder / layout.VERSION_INFO).unlink()
    write_tree({"stale.o": b"", "op_impl/__pycache__/a.pyc": b""}, folder)
    messages = [problem["message"] for problem in report(opkit, folder, status=1)["problems"]]
    assert messages == [f"{KERNEL} has changed", "version.info is missing", "stale.o is not in the manifest"]
    assert "DAMAGED" in opkit("inspect", folder, status=1).out


@pytest.mark.parametrize(("content", "message"), [(b"other", "SHA-256"), (None, "missing")])
def test_without_a_manifest_kernels_are_checked_against_their_json(opkit, tmp_path, content, message):
    files = {**cann_files(), KERNEL: content}
    write_tree({name: data for name, data in files.items() if data is not None}, tmp_path / "acme")
    assert message in opkit("inspect", "acme", status=1).out


def test_what_makes_cann_skip_or_misload_a_vendor(opkit, tmp_path):
    files = {name: data for name, data in cann_files().items() if not name.startswith(layout.KERNELS)}
    write_tree({**files, "op_api/lib/libopapi.so": b""}, tmp_path / "renamed")
    text = opkit("inspect", "renamed").out
    assert "in place of CANN's own libopapi.so" in text
    assert "renamed_impl is missing" in text
    assert "no compiled kernel, which aclnn calls need, for Abs" in text


def test_control_characters_do_not_reach_the_terminal(opkit, tmp_path):
    folder = vendor_folder(tmp_path)
    edit_json(folder / layout.MANIFEST, lambda manifest: manifest.update(source_commit="\x1b[2J\nforged"))
    assert "commit \\x1b[2J\\nforged" in opkit("inspect", folder).out


def test_other_files_are_not_packages(opkit, tmp_path):
    (tmp_path / "a.txt").write_text("hello")
    assert "neither a .run nor a wheel" in opkit("inspect", "a.txt", status=1).err
    assert "holds no vendor" in opkit("inspect", ".", status=1).err
    opkit("inspect", "absent.run", status=2)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    source = "#include <string.h>\nvoid use(char*);\nvoid f(char* s) { char b[9]; strcpy(b, s); use(b); }\n"
    flags = {
        "hard.so": "-D_FORTIFY_SOURCE=2 -fstack-protector-all -s -Wl,-z,relro,-z,now,-z,noexecstack",
        "soft.so": "-fno-stack-protector -Wl,-z,norelro,-z,lazy,-z,execstack,-rpath,/opt/x",
    }
    for name, options in flags.items():
        command = [
            "cc",
            "-xc",
            "-",
            "-O1",
            "-shared",
            "-fPIC",
            "-U_FORTIFY_SOURCE",
            *options.split(),
            "-o",
            name,
        ]
        subprocess.run(command, input=source.encode(), cwd=folder, check=True)
    return folder


def test_libraries(opkit, tmp_path, libraries):
    path = run_file(tmp_path, extra={f"op_api/lib/{path.name}": path for path in libraries.iterdir()})
    hard, soft = report(opkit, path)["libraries"]
    assert (hard["machine"], hard["search_path"], soft["search_path"]) == (
        host_architecture(),
        [],
        ["/opt/x"],
    )
    assert "libc.so.6" in hard["needed"]
    assert all(hard["hardening"].values())
    assert not any(soft["hardening"].values())
    assert "hardening: relro, bind-now, no-exec-stack" in opkit("inspect", libraries / "hard.so").out


def test_only_host_libraries_must_match_the_packages_architecture(opkit, tmp_path, libraries):
    extra = dict.fromkeys(
        [layout.API_LIBRARY, f"{layout.AICPU_LIBRARIES}/libdevice.so"], libraries / "hard.so"
    )
    (problem,) = report(opkit, run_file(tmp_path, architecture="riscv64", extra=extra), status=1)["problems"]
    assert problem["message"].startswith(f"{layout.API_LIBRARY} is built for")
