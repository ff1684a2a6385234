"""Operators as `torch.ops`, with the simulator as their CPU kernel."""

from importlib.util import find_spec

if not find_spec("torch"):
    raise ModuleNotFoundError("opkit.torch needs PyTorch. Run `pip install torch`.", name="torch")

from opkit.torch.registration import register

__all__ = ["register"]
