"""PyTorch's symbolic sizes, as derived inference computes with them."""

from __future__ import annotations

from typing import Any

import torch

from opkit.cpu.inference.asking import Algebra


def _settled(size: Any) -> Any:
    return int(size) if isinstance(size, torch.SymInt) and size.node.expr.is_number else size


TORCH_ALGEBRA = Algebra(torch.sym_min, torch.sym_max, _settled)
