"""CMake's targets become the sources and flags of each role."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from opkit.model import fs
from opkit.model.diagnostics import Location
from opkit.model.targets import TOOLKIT, SourceRole, Target
from opkit.read.cmake.commands.strings import shell_words
from opkit.read.cmake.differences import added_options, redefinitions
from opkit.read.cmake.disk import BUILD, Disk, absolute, is_within
from opkit.read.cmake.generator import OBJECTS, GeneratorContext, generate
from opkit.read.cmake.properties import Properties
from opkit.read.cmake.state import Key, State
from opkit.read.cmake.unknown import MARK, if_present, mark_in, maybe, new_mark, refusal, shown
from opkit.read.cmake.values import is_off, split

# By name, OUTPUT_NAME or npu_op_library's kind. An earlier pattern holds the operators' own sources.
_TARGETS = [
    (role, re.compile(pattern))
    for role, pattern in (
        (SourceRole.DEFINITION, r"op_host_aclnn(Inner|Exc)?|ascend_all_ops|<definitions>"),
        (SourceRole.DEFINITION, r".*_opdef_aclnn\w*_obj"),
        (SourceRole.TILING, r".*_tiling_obj"),
        (SourceRole.INFERENCE, r".*_infer_obj"),
        (SourceRole.API, r".*_opapi_obj"),
        (SourceRole.GRAPH, r"graph_plugin_\w+_obj"),
        (SourceRole.AICPU, r".*_cust_obj"),
        (SourceRole.AICPU, r".*_aicpu_obj|cust_aicpu_kernels"),
        (SourceRole.TILING, r"(cust_)?(optiling|opmaster)(_rt2\.0)?|<TILING>"),
        (SourceRole.INFERENCE, r"(cust_)?(opsproto|op_proto)(_rt2\.0)?|cust_proto|<GRAPH>"),
        (SourceRole.API, r"(cust_)?opapi|<ACLNN>"),
    )
]
_NO_ROLE = re.compile(r"plugin|cube_utils|_ut(_|$)")
_COMPILED = (".cpp", ".cc", ".cxx", ".c", ".c++", ".C", ".CPP")
_SAME_MEANING = re.compile(
    r"-(W|O|g|l|L|h).*|-(w|s|pipe|pie|pthread|rdynamic|shared|pedantic.*|-coverage)|-f(no-)?("
    r"PI[CE]|pi[ce]|stack-.*|visibility.*|common|(function|data)-sections|diagnostics-.*|rename-registers"
    r"|(peel|unroll)-loops|trapv|sanitize.*|omit-frame-pointer|\w+-prefix-map=.*|profile-.*|test-coverage|lto.*)"
)
_WITH_PATH = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include|-imacros)(.*)", re.DOTALL)
_TOOLKIT_OF_MACHINE = re.compile(f"{TOOLKIT}/+\0[0-9a-f]*\1-linux(?=/(include|pkg_inc)(/|$))")


@cache
def _rank(name: str, output_name: str, kind: str) -> int:
    for rank, (role, pattern) in enumerate(_TARGETS):
        is_named = pattern.fullmatch(name) or pattern.fullmatch(output_name) or pattern.fullmatch(f"<{kind}>")
        if is_named and (role is SourceRole.GRAPH or not _NO_ROLE.search(name)):
            return rank
    return len(_TARGETS)


class Roles:
    """For the states of one build, which share most values."""

    def __init__(self, disk: Disk, top: str, state: State) -> None:
        self._disk = disk
        self._top = top
        flags = (state.text(name) for name in ("CMAKE_CXX_FLAGS", "CMAKE_CXX_FLAGS_RELEASE"))
        self._tree_flags = [word for text in flags for item in split(text) for word in shell_words(item)]
        self._properties = Properties()
        self._shared_owners: dict[SourceRole, list[str]] = {}
        self._folder = cache(self._find_folder)
        self._source = cache(self._find_source)
        self._flags = cache(self._sort_flags)

    def read(self, properties: Mapping[Key, str], changed: Collection[Key] = ()) -> dict[SourceRole, Target]:
        """`changed` are those that differ from the shared files' own."""
        self._properties.use(properties, changed)
        if not changed or any(name in ("TYPE", "OUTPUT_NAME") for _, _, name in changed):
            owners = self._find_owners(properties)
        else:
            owners = self._shared_owners
        if not changed:
            self._shared_owners = owners
        with_role = frozenset(name for names in owners.values() for name in names)
        remembered = self._properties.remembered
        return {role: remembered(self._target, tuple(names), with_role) for role, names in owners.items()}

    def of_directory(self, properties: Mapping[Key, str], folder: str) -> Target:
        """What a target would get if it were made there. A tree may leave its targets to opkit."""
        folders, defines, options, loose = (
            self._items(properties.get(("DIRECTORY", folder, name), ""), "")
            for name in ("INCLUDE_DIRECTORIES", "COMPILE_DEFINITIONS", "COMPILE_OPTIONS", "<flags>")
        )
        return Target((), *self._flags(f"in {folder}", tuple(folders), tuple(defines), (*loose, *options)))

    def _find_owners(self, properties: Mapping[Key, str]) -> dict[SourceRole, list[str]]:
        names = [name for kind, name, setting in properties if setting == "TYPE" and kind == "TARGET"]
        ranks = {
            name: _rank(name, self._get(name, "OUTPUT_NAME"), self._get(name, "<npu kind>")) for name in names
        }
        owners: dict[SourceRole, list[str]] = {}
        for name in sorted(names, key=ranks.__getitem__):
            if ranks[name] < len(_TARGETS):
                owners.setdefault(_TARGETS[ranks[name]][0], []).append(name)
        return {role: self._without_stand_ins(names) for role, names in owners.items()}

    def _without_stand_ins(self, names: list[str]) -> list[str]:
        """Beside its own `cust_opapi`, a tree may build an `opapi` that stands for CANN's while it links."""
        shared = [name for name in names if self._get(name, "TYPE") == "SHARED_LIBRARY"]
        shipped = [name for name in shared if (self._get(name, "OUTPUT_NAME") or name).startswith("cust_")]
        return [name for name in names if not shipped or name in shipped or name not in shared]

    def _get(self, target: str, name: str) -> str:
        return self._properties.get(("TARGET", target, name))

    def _items(self, text: str, target: str) -> list[str]:
        if "$<" not in text:
            return split(text)
        # A folder adds plain items after those of the shared files, whose expressions are then reused.
        end = text.find(";", text.rfind(">"))
        head, rest = (text, "") if end < 0 else (text[:end], text[end:])
        return self._properties.remembered(self._generate, head, target) + split(rest)

    def _generate(self, text: str, target: str) -> list[str]:
        return split(generate(text, GeneratorContext(target, self._get, self._unknown_expression)))

    def _unknown_expression(self, form: str) -> str:
        return new_mark(Location(Path(self._top, "CMakeLists.txt")), f"a generator expression {form}")

    def _links(self, target: str) -> list[tuple[str, str]]:
        return self._properties.remembered(self._find_links, target)

    def _find_links(self, target: str) -> list[tuple[str, str]]:
        """What a target links at any remove, each with a mark if it may not be linked."""
        pending = [(item, "") for item in reversed(self._items(self._get(target, "LINK_LIBRARIES"), target))]
        seen, links = {target}, []
        while pending:
            item, doubt = pending.pop()
            name, doubt = if_present(item), doubt or mark_in(item)
            if name not in seen:
                seen.add(name + doubt)
                links.append((name, doubt))
                further = reversed(self._items(self._get(name, "INTERFACE_LINK_LIBRARIES"), target))
                pending += [(other, doubt) for other in further if if_present(other) + doubt not in seen]
        return links

    def _helpers(self, target: str) -> list[str]:
        names = (name.removeprefix(OBJECTS) for name, _ in self._links(target))
        return [name for name in names if self._get(name, "TYPE") in ("OBJECT_LIBRARY", "STATIC_LIBRARY")]

    def _libraries(self, target: str) -> list[str]:
        libraries = []
        for name, doubt in self._links(target):
            kind = self._get(name, "TYPE")
            is_outside = not kind or (self._get(name, "IMPORTED") and "INTERFACE" not in kind)
            if is_outside and not doubt:
                # An imported target's name need not be its file's.
                files = (self._get(name, f"IMPORTED_LOCATION{suffix}") for suffix in ("_RELEASE", ""))
                names = (_library_names(item) for item in (*files, name) if "/lib" in item or item == name)
                libraries += next(filter(None, names), [])
            elif kind == "SHARED_LIBRARY" and not doubt:
                # Trees build empty stand-ins for CANN's libraries, only to link against them.
                libraries += _library_names(self._get(name, "OUTPUT_NAME") or name)
        return libraries

    def _with_helpers(self, owners: tuple[str, ...], with_role: frozenset[str]) -> list[str]:
        """With the tree's other libraries whose code ends up in them."""
        members = list(owners)
        for member in members:
            items = self._items(self._get(member, "SOURCES"), member)
            objects = [item.removeprefix(OBJECTS) for item in items if item.startswith(OBJECTS)]
            for name in (*objects, *self._properties.remembered(self._helpers, member)):
                if name not in members and name not in with_role:
                    members.append(name)
        return members

    def _with_used(self, target: str, setting: str) -> list[str]:
        """A target's own items, then those that its libraries ask for."""
        asked = self._properties.remembered(self._asked_for, target, setting)
        return self._items(self._get(target, setting), target) + asked

    def _asked_for(self, target: str, setting: str) -> list[str]:
        items: list[str] = []
        for name, doubt in self._links(target):
            asked = self._items(self._get(name, f"INTERFACE_{setting}"), target)
            items += maybe(asked, doubt) if doubt else asked
        return items

    def _compiler_flags(self, target: str) -> tuple[tuple[Path, ...], tuple[str, ...], tuple[str, ...]]:
        folder = self._get(target, "SOURCE_DIR")
        of_folder = self._items(self._properties.get(("DIRECTORY", folder, "COMPILE_DEFINITIONS")), target)
        defines = [*of_folder, *self._with_used(target, "COMPILE_DEFINITIONS")]
        options = list(self._tree_flags) if folder else []
        if standard := self._get(target, "CXX_STANDARD"):
            is_plain = is_off(self._get(target, "CXX_EXTENSIONS") or "ON")
            options.append(f"-std={'c' if is_plain else 'gnu'}++{standard}")
        loose = self._properties.get(("DIRECTORY", folder, "<flags>")).replace(";", " ")
        options += shell_words(f"{loose} {self._get(target, 'COMPILE_FLAGS')}")
        options += dict.fromkeys(self._with_used(target, "COMPILE_OPTIONS"))
        folders = self._with_used(target, "INCLUDE_DIRECTORIES")
        return self._flags(target, tuple(folders), tuple(defines), tuple(options))

    def _sort_flags(
        self, target: str, folders: tuple[str, ...], given: tuple[str, ...], flags: tuple[str, ...]
    ) -> tuple[tuple[Path, ...], tuple[str, ...], tuple[str, ...]]:
        """Include folders, defines, and the options that change what code means."""
        paths, defines, standard = list(folders), list(given), []
        options: list[str] = []
        words = (
            word
            for flag in flags
            for word in (shell_words(flag[6:]) if flag.startswith("SHELL:") else [flag])
        )
        for word in words:
            if _SAME_MEANING.fullmatch(if_present(word)):
                continue
            if word.startswith("-D"):
                defines.append(word[2:] or next(words, ""))
            elif word.startswith("-std="):
                standard = [word]
            elif not (found := _WITH_PATH.fullmatch(if_present(word))):
                options.append(word)
            elif found[1] not in ("-include", "-imacros"):
                paths.append(mark_in(word) or found[2] or next(words, ""))
            else:
                path = found[2].strip() or next(words, "")
                options += [found[1], mark_in(word) or self._disk.real(os.path.normpath(path))]
        for flag in (*defines, *standard, *options):
            if MARK in flag:
                raise refusal(f"the flag {shown(flag)} of the target {target}", flag)
        found_folders = dict.fromkeys(filter(None, map(self._folder, paths)))
        return tuple(found_folders), tuple(dict.fromkeys(filter(None, defines))), (*standard, *options)

    def _find_folder(self, text: str) -> Path | None:
        text = _TOOLKIT_OF_MACHINE.sub(TOOLKIT, text)
        if MARK in text or not text.startswith("/") or is_within(path := absolute(text, ""), BUILD):
            return None
        # An unset variable in front leaves a path from the root of the machine.
        if is_within(path, TOOLKIT) or self._disk.is_missing(path) or fs.isdir(self._disk.real(path)):
            return Path(self._disk.real(path))
        return None

    def _find_source(self, text: str) -> Path | None:
        path = absolute(text, self._top)
        is_source = path.endswith(_COMPILED) and not is_within(path, BUILD)
        return Path(self._disk.real(path)) if is_source else None

    def _sources(self, target: str) -> tuple[dict[Path, tuple[str, ...]], bool]:
        """Each with its own flags, and whether those are all."""
        items = self._with_used(target, "SOURCES")
        if self._get(target, "TYPE") == "INTERFACE_LIBRARY":
            items += self._items(self._get(target, "INTERFACE_SOURCES"), target)
        paths = ((self._source(item), item) for item in items if MARK not in item)
        sources = {
            path: self._properties.remembered(self._source_flags, item) for path, item in paths if path
        }
        return sources, not any(_may_be_source(item) for item in items if MARK in item)

    def _target(self, owners: tuple[str, ...], with_role: frozenset[str]) -> Target:
        remembered = self._properties.remembered
        folders, defines, options = remembered(self._compiler_flags, owners[0])
        sources: dict[Path, tuple[str, ...]] = {}
        libraries: dict[str, None] = {}
        is_complete = True
        for member in self._with_helpers(owners, with_role):
            own, has_all = remembered(self._sources, member)
            is_complete = is_complete and has_all
            if own and member != owners[0]:
                more_folders, more_defines, more_options = remembered(self._compiler_flags, member)
                folders += more_folders
                extra = (*redefinitions(more_defines, defines), *added_options(more_options, options))
                own = {path: (*extra, *flags) for path, flags in own.items() if path not in sources}
            sources |= own
            libraries.update(dict.fromkeys(remembered(self._libraries, member)))
        return Target(
            tuple(sources),
            tuple(dict.fromkeys(folders)),
            defines,
            options,
            tuple(libraries),
            {path: flags for path, flags in sources.items() if flags},
            is_complete,
        )

    def _source_flags(self, source: str) -> tuple[str, ...]:
        defines, options, flags = (
            self._properties.get(("SOURCE", os.path.normpath(source), f"COMPILE_{kind}"))
            for kind in ("DEFINITIONS", "OPTIONS", "FLAGS")
        )
        if not (defines or options or flags):
            return ()
        # Upstream shortens __FILE__ for its logs.
        named = tuple(
            define for define in self._items(defines, "") if not if_present(define).startswith("__FILE__")
        )
        _, sorted_defines, others = self._flags(
            source, (), named, (*self._items(options, ""), *shell_words(flags))
        )
        return (*(f"-D{define}" for define in sorted_defines), *others)


def _may_be_source(marked: str) -> bool:
    return not if_present(marked).startswith((BUILD, OBJECTS))


def _library_names(item: str) -> list[str]:
    found = re.fullmatch(r"-l([\w.+-]+)|(?:.*/)?lib([\w.+-]+)\.(?:so|a)|(\w[\w.+-]*)", item)
    # A target for headers, which CANN's CMake files would define.
    return [found[found.lastindex or 0]] if found and not item.endswith("_headers") else []
