"""Makes a tree several times the size of an upstream one, by copying its operators under new names."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path

from opkit.model.project import Operator
from opkit.read.project import open_project


def multiply(source: Path, target: Path, times: int) -> None:
    unneeded = shutil.ignore_patterns(".git", "docs", "tests")
    shutil.copytree(source, target, ignore=unneeded)
    project = open_project(target)
    for operator in [
        operator for folder in project.folders for operator in project.read(folder).core_operators
    ]:
        for letter in "bcdefghijklmnopqrstuvwxyz"[: times - 1]:
            _copy(operator, f"copy{letter}")


def _copy(operator: Operator, mark: str) -> None:
    name, op_type = rf"\g<0>_{mark}", operator.op_type + mark.capitalize()
    stems = {
        operator.name,
        *(unit.op_file.removesuffix("_apt") for unit in operator.definition.units.values()),
    }
    folder = operator.folder.path
    copy = shutil.copytree(folder, folder.with_name(f"{folder.name}_{mark}"), copy_function=os.link)
    old_name = re.compile(
        rf"(?<![\w/])({'|'.join(stems)})(?=(_apt|_def|_binary|_simplified_key)?\b(?!\w*\.h))"
    )
    old_type = re.compile(rf"\b{operator.op_type}(?![A-Za-z0-9])")
    entry_function = re.compile(rf"void\s+{operator.name}(?=\s*\()")
    registration = re.compile(rf"(IMPL_OP\w*\(\s*){operator.op_type}\b")
    for path in [path for path in copy.rglob("*") if path.is_file()]:
        renamed = path.with_name(old_name.sub(name, path.name))
        text = path.read_bytes().decode("latin-1")
        if path.name.endswith(("_def.cpp", ".json", ".ini", "_proto.h", "CMakeLists.txt")):
            text = text.replace(f"/{operator.name}_def.cpp", f"/{operator.name}_{mark}_def.cpp")
            # The file is a link to the original.
            path.unlink()
            renamed.write_bytes(old_type.sub(op_type, old_name.sub(name, text)).encode("latin-1"))
        elif "op_kernel" in path.parts and renamed != path:
            renamed.write_bytes(entry_function.sub(name, text).encode("latin-1"))
        elif registration.search(text):
            path.unlink()
            path.write_bytes(registration.sub(rf"\g<1>{op_type}", text).encode("latin-1"))


if __name__ == "__main__":
    multiply(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
