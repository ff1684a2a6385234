"""Outside libraries that operators are built from, and where each is on this machine."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from opkit.model.targets import Checkout
from opkit.read.checkouts import Checkouts


class OutsideLibrary(NamedTuple):
    name: str
    address: str
    headers: tuple[tuple[str, str], ...]
    """The first folder in the names of its headers, and the folder of a checkout that holds that one."""
    installed: tuple[str, ...] = ()
    """Where distributions put it. It is headers alone, so a package can hold it."""
    is_in_kernel_common: bool = False
    """Whether upstream's builds copy it to the folder that every kernel searches."""


_CANN = "https://gitcode.com/cann"
LIBRARIES = (
    OutsideLibrary(
        "opbase",
        f"{_CANN}/opbase.git",
        (("atvoss", "pkg_inc/op_common"), ("op_kernel", "include/op_common")),
        is_in_kernel_common=True,
    ),
    OutsideLibrary(
        "ops-tensor", f"{_CANN}/ops-tensor.git", (("blaze", "include"),), is_in_kernel_common=True
    ),
    OutsideLibrary("catlass", f"{_CANN}/catlass.git", (("catlass", "include"), ("tla", "include"))),
    OutsideLibrary("pto-isa", f"{_CANN}/pto-isa.git", (("pto", "include"),)),
    OutsideLibrary(
        "json",
        "https://github.com/nlohmann/json.git",
        (("nlohmann", "include"),),
        ("/usr/local/include", "/usr/include"),
    ),
    OutsideLibrary(
        "eigen",
        "https://gitlab.com/libeigen/eigen.git",
        (("Eigen", ""), ("unsupported", "")),
        ("/usr/local/include/eigen3", "/usr/include/eigen3"),
    ),
)


def library_of(header: str) -> OutsideLibrary | None:
    first, has_folder, _ = header.partition("/")
    return next((item for item in LIBRARIES if has_folder and first in dict(item.headers)), None)


class Libraries:
    def __init__(self, checkouts: Checkouts, declared: Iterable[Checkout]) -> None:
        self._checkouts = checkouts
        self.declared = {checkout.name: checkout for checkout in (*declared, *checkouts.submodules)}

    @cached_property
    def at_hand(self) -> dict[str, str]:
        """The folder of each checkout, by name."""
        checkouts = self._checkouts
        names = dict.fromkeys([*checkouts.named, *self.declared, *(library.name for library in LIBRARIES)])
        folders = {
            name: checkouts.folder_of(self.declared[name]) if name in self.declared else checkouts.find(name)
            for name in names
        }
        return {name: str(folder) for name, folder in folders.items() if folder}

    @property
    def missing(self) -> list[Checkout]:
        return [checkout for name, checkout in self.declared.items() if name not in self.at_hand]

    def folders_for(self, header: str) -> list[str]:
        """Where to look for a header whose name tells its library."""
        library = library_of(header)
        if library is None:
            return []
        if library.name not in self.at_hand:
            return list(library.installed)
        below = dict(library.headers)[header.partition("/")[0]]
        return [os.path.normpath(f"{self.at_hand[library.name]}/{below}")]

    def kernel_mounts(self) -> Iterator[tuple[str, str]]:
        for library in LIBRARIES:
            if library.is_in_kernel_common and library.name in self.at_hand:
                root = self.at_hand[library.name]
                yield from (
                    (f"common/{first}", f"{root}/{below}/{first}") for first, below in library.headers
                )

    def roots(self) -> list[tuple[str, str]]:
        """Each name with a folder that holds the library's files."""
        installed = ((library.name, folder) for library in LIBRARIES for folder in library.installed)
        return [*self.at_hand.items(), *sorted(installed, key=lambda pair: -len(pair[1]))]
