"""Fuzzes the reading of packages. Anything but an OpkitError, or a file outside the folder, is a failure.

pip install atheris && python -m tests.fuzz.fuzz_packages CORPUS_FOLDER -max_total_time=300
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opkit", "tarfile", "zipfile"]):
    from opkit.model.errors import OpkitError
    from opkit.packaging.doctor.inspection import inspect_vendor
    from opkit.packaging.format import layout
    from opkit.packaging.format.package import write_tree
    from opkit.packaging.format.unpack import unpack
    from tests.packaging.packages import cann_files, makeself_file, package, run_file, tar_member, wheel_like

TREE = cann_files()
WITH_MANIFEST = package().files
IN_ARCHIVE = {f"vendors/acme/{name}": content for name, content in TREE.items()}
# The first byte of an input says what the rest is. Checksums would stop most inputs at the door.
ROLES = ["package", "tar", layout.MANIFEST, layout.API_LIBRARY, *sorted(TREE)]


def seeds(folder):
    subprocess.run(
        ["cc", "-shared", "-s", "-Wl,-z,noseparate-code", "-xc", os.devnull, "-o", folder / "a.so"],
        check=True,
    )
    archive = b"".join(tar_member(name, content) for name, content in IN_ARCHIVE.items())
    yield "package", run_file(folder).read_bytes()
    yield "package", wheel_like(IN_ARCHIVE)
    yield "package", makeself_file(folder / "a.run", archive, checksum="0").read_bytes()
    yield "tar", archive
    yield layout.API_LIBRARY, (folder / "a.so").read_bytes()
    yield from (item for item in WITH_MANIFEST.items() if item[0] in ROLES)


def with_tar_checksums(data):
    blocks = [bytearray(data[start : start + 512]) for start in range(0, len(data), 512)]
    for block in blocks:
        if block[257:262] == b"ustar":
            block[148:156] = b" " * 8
            block[148:156] = b"%06o\0 " % sum(block)
    return b"".join(blocks)


def read(role, data, folder):
    if role == "package":
        (folder / "input").write_bytes(data)
        return unpack(folder / "input", folder / "out")
    if role == "tar":
        return unpack(makeself_file(folder / "input", with_tar_checksums(data)), folder / "out")
    write_tree({**(WITH_MANIFEST if role == layout.MANIFEST else TREE), role: data}, folder / "out")
    return [folder / "out"]


def one_input(data):
    with tempfile.TemporaryDirectory() as name:
        with contextlib.suppress(OpkitError):
            for vendor in read(ROLES[sum(data[:1]) % len(ROLES)], data[1:], Path(name)):
                inspect_vendor(vendor).document()
        assert set(os.listdir(name)) <= {"input", "out"}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        corpus = {
            f"seed-{n}": bytes([ROLES.index(role)]) + data
            for n, (role, data) in enumerate(seeds(Path(scratch)))
        }
    write_tree(corpus, Path(sys.argv[1]))
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
