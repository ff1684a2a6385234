"""Fuzzes the reading of CMake declarations. Anything but a ReadError is a failure.

pip install atheris && python -m tests.fuzz.fuzz_cmake CORPUS_FOLDER -max_total_time=600
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opkit"]):
    from opkit.model.errors import ReadError
    from opkit.read.declaration import read_declaration
    from tests.trees import write_tree

# ruff: noqa: E501
SEEDS = [
    'set(U "a" b CACHE STRING x)\nlist(APPEND U c)\nadd_modules_sources(OPTYPE a ACLNNTYPE aclnn COMPUTE_UNIT ${U})',
    "if(NOT (A OR B) AND x IN_LIST U)\nelseif(EXISTS /)\nreturn()\nelse()\nadd_kernel_sources(KERNEL_SRC a)\nendif()",
    'if(ASCEND_COMPUTE_UNIT MATCHES "^a|b$")\nadd_ops_compile_options(ALL COMPUTE_UNIT ascend910b OPTIONS -g)\nendif()',
    "function(f)\n#[=[ c ]=]\nendfunction()\nnpu_op_kernel_sources(k OP_TYPE [[A]] KERNEL_DIR . KERNEL_FILE a\\;b)",
    "add_kernel_sources(SIMPLIFIED_KEY None IMPL_MODE a,optional AUTO_SYNC false OPTIONS $ENV{X} ${${Y}})",
]


def one_input(data):
    (FOLDER / "CMakeLists.txt").write_bytes(data)
    with contextlib.suppress(ReadError):
        read_declaration(FOLDER)


if __name__ == "__main__":
    write_tree(Path(sys.argv[1]), {f"seed-{number}": seed for number, seed in enumerate(SEEDS)})
    with tempfile.TemporaryDirectory() as name:
        FOLDER = Path(name)
        atheris.Setup(sys.argv, one_input)
        atheris.Fuzz()
