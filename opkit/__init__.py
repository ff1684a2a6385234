"""Create, validate, test and package custom operators for Ascend NPUs."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from opkit import torch as torch
    from opkit.api.jit import jit as jit
    from opkit.api.loading import load as load
    from opkit.api.packaging import package as package
    from opkit.call.fractals import nz as nz

# Imported on first use: every command starts by importing this package, and few need NumPy.
_EXPORTS = {
    "jit": "opkit.api.jit",
    "load": "opkit.api.loading",
    "nz": "opkit.call.fractals",
    "package": "opkit.api.packaging",
}


def __getattr__(name: str) -> object:
    if name == "torch":
        return import_module("opkit.torch")
    if name not in _EXPORTS:
        raise AttributeError(f"module 'opkit' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
