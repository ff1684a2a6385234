"""The tensors of one call, which its workers fetch and send back through a socket.

Shared memory would save a copy and still be slower: Linux gives it small pages only.
"""

from __future__ import annotations

import socket
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from opkit.call.binding import Array

_MESSAGE = struct.Struct("=2q")
_FETCH = 0


def phantom(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """An array that takes no memory, for host code that needs only a shape."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def is_phantom(array: Array) -> bool:
    """Bound arguments are contiguous, so no other array of a call has such strides."""
    return array.size > 1 and not any(array.strides)


@dataclass
class _Tensor:
    size: int
    content: Array | None
    """Its bytes. None for zeros."""
    read_only: bool


class Arena:
    """Each tensor has a number, by which requests name it."""

    def __init__(self) -> None:
        self._tensors: list[_Tensor] = []

    @property
    def size(self) -> int:
        return sum(tensor.size for tensor in self._tensors)

    def reserve(self, size: int) -> int:
        self._tensors.append(_Tensor(size, None, False))
        return len(self._tensors) - 1

    def add(self, array: Array, *, read_only: bool = False) -> int:
        """The array itself never changes. What a worker does to a read-only one is not brought back."""
        if is_phantom(array):
            return self.reserve(0)
        self._tensors.append(_Tensor(array.nbytes, np.ravel(array).view(np.uint8), read_only))
        return len(self._tensors) - 1

    def read(self, number: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        content = self._tensors[number].content
        return np.zeros(shape, dtype) if content is None else content.view(dtype).reshape(shape)

    def serve(self, worker: socket.socket) -> None:
        """Answers a worker until it ends."""
        message = bytearray(_MESSAGE.size)
        while _receive(worker, memoryview(message)):
            kind, number = _MESSAGE.unpack(message)
            if not 0 <= number < len(self._tensors):
                return
            tensor = self._tensors[number]
            if kind == _FETCH:
                worker.sendall(_MESSAGE.pack(tensor.content is not None, not tensor.read_only))
                if tensor.content is not None and tensor.size:
                    worker.sendall(tensor.content.data)
            else:
                content = np.empty(tensor.size, np.uint8)
                if _receive(worker, content.data):
                    tensor.content = content


def _receive(worker: socket.socket, rest: memoryview) -> bool:
    while rest and (count := worker.recv_into(rest)):
        rest = rest[count:]
    return not rest
