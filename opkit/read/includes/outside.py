"""The headers that a package need not hold: CANN's and the system's."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache
from pathlib import Path

from opkit.model import fs
from opkit.model.cann_folders import (
    AICPU_FOLDERS,
    ARCH_FOLDER,
    HOST_FOLDERS,
    KERNEL_FOLDERS,
    host_architecture,
)

RELEASES = ("8.1", "9.1")
"""Each has a table in `cann/`, oldest first."""
TABLES = Path(__file__).with_name("cann")

# These come with CANN's operator and communication packages, or are written while it is built.
_INSTALLED_BESIDE = re.compile(
    r"(aclnnop/(level2/)?aclnn_\w+|version/[\w-]+_version|(aclnn_kernels|hccl|hcomm|hcom)/[\w/]+)\.h"
)
_C_AND_CXX = """
    algorithm any array atomic barrier bit bitset charconv chrono codecvt compare complex concepts
    condition_variable coroutine deque exception execution expected filesystem format forward_list fstream
    functional future initializer_list iomanip ios iosfwd iostream istream iterator latch limits list locale
    map memory memory_resource mutex new numbers numeric optional ostream queue random ranges ratio regex
    scoped_allocator semaphore set shared_mutex source_location span sstream stack stdexcept stop_token
    streambuf string string_view strstream syncstream system_error thread tuple type_traits typeindex
    typeinfo unordered_map unordered_set utility valarray variant vector version
"""
_C = """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg
    stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar wctype
"""
_LINUX = """
    aio alloca ar byteswap cpuid cxxabi dirent dlfcn elf endian err error execinfo fcntl features fnmatch ftw
    getopt glob grp iconv ifaddrs langinfo libgen libintl link malloc memory mntent mqueue netdb omp paths
    poll pthread pwd regex sched search semaphore spawn strings syscall sysexits syslog termios ucontext
    unistd unwind utime values wait wordexp
"""
_SYSTEM = frozenset(
    [
        *_C_AND_CXX.split(),
        *(f"c{name}" for name in _C.split()),
        *(f"{name}.h" for name in (_C + _LINUX).split()),
    ]
)
_SYSTEM_PATTERN = re.compile(
    r"(sys|bits|linux|asm|arpa|net|netinet)/[\w+-]+\.h|(ext|experimental|tr1)/\w+|(arm_\w+|\w+intrin)\.h"
)
_CORE_FOLDERS = ("register/", "graph/", "exe_graph/", "tiling/", "platform/", "acl/", "toolchain/")
_LISTED = re.compile(
    r"(\S+-linux/|compiler/|runtime/)?(include|pkg_inc|asc|ascendc|tikcpp)(/|$)"
    r"|(\S+-linux/)?opp/built-in/(op_proto|op_impl/aicpu/aicpu_kernel/inc)"
)
_HOST_FOLDER = re.compile(r"^(x86_64|aarch64|arm64)-linux\b")


class Side(Enum):
    HOST = "host"
    KERNEL = "kernel"
    AICPU = "aicpu"


_SIDES = {
    Side.HOST: (HOST_FOLDERS, "register/op_def_registry.h"),
    Side.KERNEL: (KERNEL_FOLDERS, "kernel_operator.h"),
    Side.AICPU: (AICPU_FOLDERS, "cpu_kernel.h"),
}


def is_system_header(name: str) -> bool:
    """Whether it comes with every C++ compiler for Linux."""
    return name in _SYSTEM or bool(_SYSTEM_PATTERN.fullmatch(name))


def is_listed(folder: str) -> bool:
    """Whether the tables cover a folder below a toolkit's root."""
    return bool(_LISTED.match(folder))


@cache
def is_surely_outside(name: str) -> bool:
    """Whether a host header's name is the system's, or that of one of CANN's own libraries."""
    is_canns = name.startswith(_CORE_FOLDERS) and _table(RELEASES[-1]).has(name, HOST_FOLDERS)
    return is_canns or is_system_header(name)


class CannHeaders:
    """Those of an installed toolkit, or without one, those of the releases that opkit knows."""

    def __init__(self, side: Side, toolkit: Path | None = None) -> None:
        self.folders, usual_header = _SIDES[side]
        self.toolkit = toolkit
        self.newest_with = cache(self._newest_with)
        if toolkit and not self._newest_with(usual_header, self.folders):
            # Its headers are not where opkit looks, so their absence there proves nothing.
            self.toolkit = None

    def may_have(self, name: str) -> bool:
        return self.toolkit is None and bool(_INSTALLED_BESIDE.fullmatch(name))

    def _newest_with(self, name: str, folders: Sequence[str]) -> str:
        """The release, if any. `folders` are below its root. An installed toolkit counts as the newest."""
        if self.toolkit:
            host = f"{host_architecture()}-linux"
            places = (self.toolkit / folder.replace(ARCH_FOLDER, host) / name for folder in folders)
            return RELEASES[-1] if any(map(fs.isfile, places)) else ""
        return next((release for release in reversed(RELEASES) if _table(release).has(name, folders)), "")


class _Table:
    """Lines are `folder: files` or `link -> target`. Searching them is quicker than parsing them all."""

    def __init__(self, text: str) -> None:
        self._text = f"{text}\n".replace("\n", " \n")
        self._links = {link: target for link, _, target in map(str.split, self._lines_with("->"))}
        self._resolved = cache(self._resolve)
        self._holders = cache(lambda file: {line.partition(":")[0] for line in self._lines_with(file)})

    def has(self, name: str, folders: Sequence[str]) -> bool:
        parent, _, file = name.rpartition("/")
        if holders := self._holders(file):
            return any(self._resolved(f"{folder}/{parent}") in holders for folder in folders)
        return False

    def _lines_with(self, word: str) -> Iterator[str]:
        text, end = self._text, 0
        while (found := text.find(f" {word} ", end)) >= 0:
            end = text.index("\n", found)
            yield text[text.rfind("\n", 0, found) + 1 : end]

    def _resolve(self, path: str) -> str:
        parent, _, name = path.rpartition("/")
        parent = parent and self._resolved(parent)
        if name in ("", "."):
            return parent
        if name == "..":
            return parent.rpartition("/")[0]
        path = f"{parent}/{name}" if parent else _HOST_FOLDER.sub(ARCH_FOLDER, name)
        return self._links.get(path, path)


@cache
def _table(release: str) -> _Table:
    return _Table((TABLES / f"{release}.txt").read_text(encoding="utf-8"))
