"""Loads a wheel's PyTorch extension. Wheels hold a copy of this file, so it stands alone."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

EXTENSION = "_extension.so"


def load(vendor: Path, manifest: str, digest: str, versions: Mapping[str, str]) -> None:
    """As it was built, the vendor's manifest had `digest`, and torch and torch_npu had `versions`."""
    module = vendor.parent.parent
    entries = map(Path, os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":"))
    first = next((entry for entry in entries if entry.name == vendor.name and entry.is_dir()), vendor)
    if (
        not (first / manifest).is_file()
        or hashlib.sha256((first / manifest).read_bytes()).hexdigest() != digest
    ):
        raise ImportError(
            f"{module.name} was built with another package of the vendor {vendor.name} than that in {first}. "
            "Take that folder off ASCEND_CUSTOM_OPP_PATH, or build the wheel again."
        )
    for name, built_for in versions.items():
        found = str(import_module(name).__version__)
        if found.partition("+")[0] != built_for.partition("+")[0]:
            raise ImportError(
                f"{module.name} was built for {name} {built_for}, and this is {found}. "
                "Build it again with `opkit package --format wheel --torch`."
            )
    import_module("torch").ops.load_library(str(module / EXTENSION))
