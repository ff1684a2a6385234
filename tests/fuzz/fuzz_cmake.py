"""Fuzzes the evaluation of CMake. Anything but a ReadError is a failure.

pip install atheris && python -m tests.fuzz.fuzz_cmake CORPUS_FOLDER -max_total_time=600
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opkit"]):
    from opkit.model.errors import ReadError
    from opkit.model.project import Folder
    from opkit.read.project import Project
    from tests.trees import write_tree

# ruff: noqa: E501
SEEDS = [
    'set(U "a" b CACHE STRING x)\nlist(APPEND U c)\nadd_modules_sources(OPTYPE a ACLNNTYPE aclnn COMPUTE_UNIT ${U})',
    "if(NOT (A OR B) AND x IN_LIST U)\nelseif(EXISTS /)\nreturn()\nelse()\nadd_kernel_sources(KERNEL_SRC a)\nendif()",
    'if(ASCEND_COMPUTE_UNIT MATCHES "^a|b$")\nadd_ops_compile_options(ALL COMPUTE_UNIT ascend910b OPTIONS -g)\nendif()',
    "function(f)\n#[=[ c ]=]\nendfunction()\nnpu_op_kernel_sources(k OP_TYPE [[A]] KERNEL_DIR . KERNEL_FILE a\\;b)",
    "add_kernel_sources(SIMPLIFIED_KEY None IMPL_MODE a,optional AUTO_SYNC false OPTIONS $ENV{X} ${${Y}})",
    "project(p)\nadd_library(optiling SHARED)\nfile(GLOB D RELATIVE ${CMAKE_SOURCE_DIR} *)\nforeach(d ${D})\nadd_subdirectory(math/a/op_host)\nendforeach()\ftarget_compile_options(optiling PRIVATE $<IF:$<BOOL:$ENV{X}>,-Wall,-O2> -include a.h)",
    'macro(m x)\nmath(EXPR N "${x}*8")\nstring(REGEX REPLACE "(a|b)+" "\\\\1" S ab)\nendmacro()\nm(1)\fblock(PROPAGATE L)\nwhile(N)\nlist(APPEND L ${S})\nbreak()\nendwhile()\nendblock()\nset(a_depends ${L})',
]


def one_input(data):
    # The first part is the root's file, and the rest an operator's.
    shared, _, own = data.rpartition(b"\f")
    write_tree(FOLDER, {"CMakeLists.txt": shared, "math/a/op_host/CMakeLists.txt": own})
    cmake, folder = Project(FOLDER).cmake, Folder(FOLDER / "math/a", "math")
    with contextlib.suppress(ReadError):
        cmake.declaration(folder)
        cmake.shared(folder, "ascend910b")
        cmake.of_folder(folder, "ascend910b")


if __name__ == "__main__":
    write_tree(Path(sys.argv[1]), {f"seed-{number}": seed for number, seed in enumerate(SEEDS)})
    with tempfile.TemporaryDirectory() as name:
        FOLDER = Path(name)
        atheris.Setup(sys.argv, one_input)
        atheris.Fuzz()
