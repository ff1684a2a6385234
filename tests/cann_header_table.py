"""Prints the names of a toolkit's headers as a table for opkit/read/includes/cann/.

python -m tests.cann_header_table TOOLKIT 'What the toolkit is' > opkit/read/includes/cann/9.1.txt
"""

import os
import re
import sys

from opkit.model.cann_folders import ARCH_FOLDER
from opkit.read.includes.outside import is_listed

SUFFIXES = (".h", ".hpp", ".inc", ".inl", ".def")


def table(root):
    root = os.path.realpath(root)

    def name(path):
        return re.sub(r"^(x86_64|aarch64)-linux", ARCH_FOLDER, os.path.relpath(path, root))

    for parent, folders, files in sorted(os.walk(root)):
        for link in sorted(f"{parent}/{folder}" for folder in folders):
            if os.path.islink(link) and is_listed(os.path.relpath(link, root)):
                yield f"{name(link)} -> {name(os.path.realpath(link))}"
        headers = sorted(file for file in files if file.endswith(SUFFIXES))
        if headers and is_listed(os.path.relpath(parent, root)) and "ascendc_kernel_cmake" not in parent:
            yield f"{name(parent)}: {' '.join(headers)}"


if __name__ == "__main__":
    print(f"# {sys.argv[2]}", *table(sys.argv[1]), sep="\n")
