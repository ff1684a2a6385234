"""The tiling library that the kernel compiler gets: no more than it reads, so that edits recompile little."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from opkit.actions.graph import PYTHON, Action, Input, Output
from opkit.cann.compiler import is_flat
from opkit.cann.grouping import grouped
from opkit.cann.linker import HostLibrary, HostLinker
from opkit.cann.mentions import ANY_TYPE, Mentions
from opkit.cann.toolkit import Toolkit
from opkit.model.kernels import Kernel
from opkit.model.targets import SourceRole
from opkit.packaging.format import layout
from opkit.plan.records import Plan, PlannedOperator

_FILE = posixpath.basename(layout.tiling_library(""))
# CANN registers a class that others hold as a field under its own name and this suffix.
_NESTED = "Op"
# The kernel compiler of 8.1 only logs a library that does not load, and compiles without its structures.
_LOAD = b"""\
import ctypes, os, shutil, sys
try:
    ctypes.CDLL("./" + sys.argv[1])
except OSError as error:
    sys.exit(str(error))
shutil.copyfile(sys.argv[1], "loaded.so")
os._exit(0)
"""


class KernelTiling:
    def __init__(self, plan: Plan, toolkit: Toolkit, linker: HostLinker, mentions: Mentions) -> None:
        """`linker` is for this machine."""
        self._plan, self._toolkit, self._linker, self._mentions = plan, toolkit, linker, mentions
        self._loaded: dict[tuple[tuple[Action, ...], ...], Action] = {}

    def library(self, operator: PlannedOperator) -> Output | None:
        """None when the compiler has nothing to read: the operator registers no tiling class."""
        own = re.compile(rf"{re.escape(ANY_TYPE)}|{re.escape(operator.op_type)}(_\w+)?")
        roles = dict.fromkeys(filter(is_flat, operator.sources.inference), SourceRole.INFERENCE)
        roles.update(dict.fromkeys(self._tiling_sources(operator), SourceRole.TILING))
        owners = {name: self._mentions.class_owners(name) for name in roles}
        if any(map(_has_fixed_shapes, operator.kernels)):
            # The compiler runs the tiling function itself.
            whole = list(roles)
        elif any(own.fullmatch(owner) for names in owners.values() for owner in names):
            whole = [
                name
                for name in roles
                if any(own.fullmatch(owner) or owner.endswith(_NESTED) for owner in owners[name])
            ]
        else:
            whole = []
        if not whole:
            return None
        source = self._linker.compiler.source
        # In the order of the shipped library, which decides between two classes of one name.
        objects = tuple(source(name, roles[name]) for name in sorted(whole))
        spare = tuple(source(name, role) for name, role in roles.items() if name not in whole)
        if (objects, spare) not in self._loaded:
            self._loaded[objects, spare] = self._load(f"the tiling of {operator.name}", objects, spare)
        return self._loaded[objects, spare].output()

    def _load(self, label: str, objects: Sequence[Action], spare: Sequence[Action]) -> Action:
        inputs: dict[str, Input] = {
            _FILE: self._linker.link(label, _FILE, HostLibrary.TILING, objects, spare),
            "load.py": _LOAD,
        }
        command = [PYTHON, "-I", "load.py", _FILE]
        return Action(f"load {label}", command, inputs, ["loaded.so"], self._toolkit.tools, cost=0.2)

    def _tiling_sources(self, operator: PlannedOperator) -> tuple[str, ...]:
        """Upstream links all tiling together, so operators call one another without declaring it."""
        names = dict.fromkeys(operator.sources.tiling + operator.support.tiling)
        fresh = list(names)
        while fresh:
            folders = sorted({posixpath.dirname(name) for name in self._plan.closure(fresh)})
            owners = (
                op
                for folder in folders
                for _, op in self._by_folder.get(folder, ())
                if op.unit == operator.unit
            )
            reached = (
                name
                for op in owners
                for name in op.sources.tiling + op.support.tiling
                if name not in op.sources.definitions
            )
            fresh = [name for name in dict.fromkeys(reached) if name not in names]
            names.update(dict.fromkeys(fresh))
        return tuple(names)

    @cached_property
    def _by_folder(self) -> dict[str, list[tuple[str, PlannedOperator]]]:
        pairs = (
            (name, op)
            for op in self._plan.core_operators
            for name in op.sources.tiling
            if name not in op.sources.definitions
        )
        return grouped(pairs, lambda pair: posixpath.dirname(pair[0]))


def _has_fixed_shapes(kernel: Kernel) -> bool:
    shapes = (tensor.fields.get("shape") for tensor in kernel.tensors if tensor)
    return not any(isinstance(shape, list) and (-1 in shape or -2 in shape) for shape in shapes)
