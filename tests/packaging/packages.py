"""Small packages and CANN trees for tests."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile

from opkit.model.cann_folders import host_architecture
from opkit.model.definition import Port, Signature
from opkit.model.names import snake_case
from opkit.packaging.format import layout
from opkit.packaging.format.files import list_files
from opkit.packaging.format.indexes import CompiledKernel, kernel_files
from opkit.packaging.format.manifest import Manifest, PackagedOperator, PackageKind
from opkit.packaging.format.metadata import metadata_files
from opkit.packaging.format.package import seal, write_tree
from opkit.packaging.format.run_file import write_run


def signature(op_type):
    rows = {"dtypes": ("float16", "float32"), "formats": ("ND", "ND")}
    return Signature(op_type, (Port("x", **rows),), (Port("y", **rows),))


def compiled_kernel(op_type, suffix="a", support=None, **fields):
    binary = f"code of {op_type}_{suffix}".encode()
    tensor = {"name": "x", "index": 0, "dtype": "float16", "format": "ND", "paramType": "required"}
    description = {
        "binFileName": f"{op_type}_{suffix}",
        "binFileSuffix": ".o",
        "coreType": "VectorCore",
        "sha256": hashlib.sha256(binary).hexdigest(),
        "supportInfo": {
            "simplifiedKeyMode": 0,
            "simplifiedKey": [f"{op_type}/d=0,p=0/1,2/1,2", f"{op_type}/d=1,p=0/1,2/1,2"],
            "staticKey": "0123",
            "inputs": [tensor],
            "outputs": [{**tensor, "name": "y"}],
            **(support or {}),
        },
        **fields,
    }
    return CompiledKernel(op_type, snake_case(op_type), description, binary)


def package(vendor="acme", ops=("Abs",), units=("ascend910b",), kind=PackageKind.CANN, extra=None, **facts):
    facts = {"architecture": host_architecture(), "toolkit_version": "8.5.0", **facts}
    signatures = [(unit, signature(op)) for unit in units for op in ops]
    files = metadata_files(vendor, signatures, facts["toolkit_version"])
    for unit in units:
        files |= kernel_files(unit, map(compiled_kernel, ops))
    operators = tuple(PackagedOperator(op, unit, kernels=(f"{op}_a",)) for unit in units for op in ops)
    return seal(Manifest(vendor, kind, units, operators=operators, **facts), files | (extra or {}))


def run_file(folder, **options):
    return write_run(package(**options), folder)


def cann_files(**options):
    """A vendor tree as CANN's own tools leave it."""
    return {name: content for name, content in package(**options).files.items() if name != layout.MANIFEST}


def vendor_folder(parent, **options):
    made = package(**options)
    write_tree(made.files, parent / made.manifest.vendor)
    return parent / made.manifest.vendor


def make_opp(root, version="8.5.0", accepted=">=6.3, <=8.5", built_in=("Add",)):
    infos = metadata_files("built", [("ascend910b", signature(op)) for op in built_in])
    write_tree(infos, root / "opp/built-in")
    settings = f'Version={version}\nrequired_opp_abi_version="{accepted}"\n'
    write_tree({"compiler/version.info": settings.encode()}, root)
    (root / "opp/vendors").mkdir()
    return root / "opp"


def tar_member(name, content=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size = len(content)
    for field, value in fields.items():
        setattr(member, field, value)
    return member.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % 512)


def makeself_file(path, archive, checksum=None):
    """The lines of a makeself header that say where the archive is. Running it leaves a mark."""
    header = (
        "#!/bin/bash\n# This script was generated using Makeself 2.4.5\n"
        f'SHA="{checksum or hashlib.sha256(archive).hexdigest()}"\nfilesizes="{len(archive)}"\nskip="7"\n'
        'touch "$0.ran"\nexit\n'
    )
    path.write_bytes(header.encode() + archive)
    return path


def wheel_like(files):
    """A wheel of any files, with a true RECORD."""
    from opkit.packaging.format.wheel import record_hash, write_zip

    record = "".join(f"{name},{record_hash(content)},\n" for name, content in files.items())
    stream = io.BytesIO()
    write_zip({**files, "x-1.dist-info/RECORD": record.encode()}, stream)
    return stream.getvalue()


def sh(*arguments, status=0, cwd=None, shell="sh", **environment):
    result = subprocess.run(
        [shell, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "OPKIT_PYTHON": sys.executable, **{k: str(v) for k, v in environment.items()}},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert status is None or result.returncode == status, result.stdout + result.stderr
    return result


def contents(folder):
    return {name: path.read_bytes() for name, path in list_files(folder).items()}


def snapshot(folder):
    """Every name, mode and content."""
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))
