"""`opkit.torch.register`."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

import torch

from opkit.api.jit import jit
from opkit.api.loading import load
from opkit.extension.schema import checked_name, launcher_schemas, python_name
from opkit.model.errors import UsageError
from opkit.read.project import project_of
from opkit.torch.launchers import LauncherKernels
from opkit.torch.operators import OperatorKernels

Kernels = OperatorKernels | LauncherKernels


def register(path: str | os.PathLike[str], namespace: str = "", *, name: str = "", **options: Any) -> Any:
    """Defines `torch.ops.<namespace>.<name>`, with the simulator as its CPU kernel, and returns it.

    `path` and the options are those of `opkit.load`, or for a direct-launch source those of `opkit.jit`.
    The names come from `opkit.yaml`, or else are the vendor's and the operator's.
    A source with several launchers gives a tuple.
    """
    path = Path(os.path.abspath(path))
    source = path / f"{path.name}.asc" if (path / f"{path.name}.asc").is_file() else path
    options.setdefault("device", "cpu")
    if not source.is_file() or source.suffix in (".run", ".whl"):
        kernels = OperatorKernels(load(path, **options), name)
        return _define(namespace or kernels.namespace, kernels)
    settings = project_of(source, None).config.torch_settings(source.stem)
    build = partial(jit, source, **options)
    launchers = build().launchers
    if name and len(launchers) > 1:
        raise UsageError(
            f"{source.name} has several launchers, and each keeps its own name", "Leave out name=."
        )
    schemas = launcher_schemas(name or settings.name or source.stem, list(launchers.values()))
    defined = tuple(
        _define(namespace or settings.namespace, LauncherKernels(build, launcher, schema))
        for launcher, schema in zip(launchers, schemas, strict=True)
    )
    return defined if len(defined) > 1 else defined[0]


def _define(namespace: str, kernels: Kernels) -> Any:
    schema = kernels.schema
    operator = torch.library.custom_op(
        f"{checked_name(namespace, 'a namespace')}::{schema.name}",
        kernels.real,
        mutates_args=[python_name(argument.name) for argument in schema.arguments if argument.is_written],
        device_types="cpu",
        schema=schema.text,
    )
    operator.register_fake(kernels.fake)
    return getattr(getattr(torch.ops, namespace), schema.name)
