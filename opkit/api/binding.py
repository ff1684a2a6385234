"""`opkit bind`: from a project to the sources of its PyTorch extension."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from opkit.cpu.compile.purpose import SIMULATION
from opkit.extension.sources import Extension, make_extension
from opkit.plan.planner import make_plans
from opkit.plan.selection import Selection
from opkit.read.project import Project

DEFAULT_FOLDER = "torch_binding"


def project_extension(
    project: Project, selection: Selection, kernels: Sequence[Path], namespace: str = ""
) -> Extension:
    has_operators = any(
        project.read(folder).operators or project.read(folder).diagnostics for folder in project.folders
    )
    plans = make_plans(project, selection, SIMULATION).plans if has_operators or not kernels else ()
    return make_extension(plans, kernels, namespace or project.config.torch_settings("").namespace)
