"""CMake's targets become the sources and flags of each role."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from opkit.model.diagnostics import Location
from opkit.model.targets import TOOLKIT, SourceRole, Target
from opkit.read.cmake.commands.strings import shell_words
from opkit.read.cmake.disk import BUILD, Disk, absolute, is_within
from opkit.read.cmake.generator import OBJECTS, Context, generate
from opkit.read.cmake.state import Key, State
from opkit.read.cmake.unknown import MARK, if_present, mark_in, new_mark, refusal, shown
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
def _rank(name: str, output_name: str, kind: str) -> int | None:
    for rank, (role, pattern) in enumerate(_TARGETS):
        is_named = pattern.fullmatch(name) or pattern.fullmatch(output_name) or pattern.fullmatch(f"<{kind}>")
        if is_named and (role is SourceRole.GRAPH or not _NO_ROLE.search(name)):
            return rank
    return None


class Roles:
    """For the states of one build, which share most values."""

    def __init__(self, disk: Disk, top: str, state: State) -> None:
        self._disk = disk
        self._top = top
        flags = (state.text(name) for name in ("CMAKE_CXX_FLAGS", "CMAKE_CXX_FLAGS_RELEASE"))
        self._tree_flags = [word for text in flags for item in split(text) for word in shell_words(item)]
        self._properties: Mapping[Key, str] = {}
        self._generated: dict[str, list[str]] = {}
        self._folder = cache(self._find_folder)
        self._source = cache(self._find_source)
        self._flags = cache(self._sort_flags)

    def read(
        self, properties: Mapping[Key, str], changed: Mapping[Key, str] | None = None
    ) -> dict[SourceRole, Target]:
        """With `changed`, roles that it does not touch are left out."""
        self._properties = properties
        ranked = []
        for kind, name, setting in properties:
            if setting == "TYPE" and kind == "TARGET":
                rank = _rank(name, self._get(name, "OUTPUT_NAME"), self._get(name, "<npu kind>"))
                if rank is not None:
                    ranked.append((rank, name))
        owners: dict[SourceRole, list[str]] = {}
        for rank, name in sorted(ranked, key=lambda pair: pair[0]):
            owners.setdefault(_TARGETS[rank][0], []).append(name)
        with_role = {name for _, name in ranked}
        touched = {name for kind, name, _ in changed or () if kind == "TARGET"}
        roles = {}
        for role, names in owners.items():
            members = self._with_helpers(names, with_role)
            if changed is None or any(not touched.isdisjoint([name, *self._used(name)]) for name in members):
                roles[role] = self._target(members)
        return roles

    def _get(self, target: str, name: str) -> str:
        return self._properties.get(("TARGET", target, name), "")

    def _items(self, text: str, target: str) -> list[str]:
        if "$<" not in text:
            return split(text)
        if text in self._generated:
            return self._generated[text]
        context = Context(target, self._get, self._unknown_expression)
        items = split(generate(text, context))
        if "TARGET_" not in text:
            self._generated[text] = items
        return items

    def _unknown_expression(self, form: str) -> str:
        return new_mark(Location(Path(self._top, "CMakeLists.txt")), f"a generator expression {form}")

    def _links(self, target: str, setting: str = "LINK_LIBRARIES") -> Iterator[tuple[str, str]]:
        """What a target links at any remove, each with a mark if it may not be linked."""
        pending = [(item, "") for item in reversed(self._items(self._get(target, setting), target))]
        seen = {target}
        while pending:
            item, doubt = pending.pop()
            name, doubt = if_present(item), doubt or mark_in(item)
            if name not in seen:
                seen.add(name + doubt)
                yield name, doubt
                further = reversed(self._items(self._get(name, "INTERFACE_LINK_LIBRARIES"), target))
                pending += [(other, doubt) for other in further if if_present(other) + doubt not in seen]

    def _used(self, target: str) -> list[str]:
        return [name for name, _ in self._links(target)]

    def _with_helpers(self, owners: list[str], with_role: set[str]) -> list[str]:
        """With the tree's other libraries whose code ends up in them."""
        members = list(owners)
        for member in members:
            objects = [
                item for item in self._items(self._get(member, "SOURCES"), member) if item.startswith(OBJECTS)
            ]
            for name in (item.removeprefix(OBJECTS) for item in (*objects, *self._used(member))):
                is_compiled_in = self._get(name, "TYPE") in ("OBJECT_LIBRARY", "STATIC_LIBRARY")
                if is_compiled_in and name not in members and name not in with_role:
                    members.append(name)
        return members

    def _with_used(self, target: str, setting: str) -> list[str]:
        """A target's own items, then those that its libraries ask for."""
        items = list(self._items(self._get(target, setting), target))
        for name, doubt in self._links(target):
            if text := self._get(name, f"INTERFACE_{setting}"):
                prefix = doubt and doubt[:-1] + "\2"
                items += [prefix + item for item in self._items(text, target)]
        return items

    def _compiler_flags(self, target: str) -> tuple[tuple[Path, ...], tuple[str, ...], tuple[str, ...]]:
        folder = self._get(target, "SOURCE_DIR")
        of_folder = self._items(
            self._properties.get(("DIRECTORY", folder, "COMPILE_DEFINITIONS"), ""), target
        )
        defines = [*of_folder, *self._with_used(target, "COMPILE_DEFINITIONS")]
        options = list(self._tree_flags) if folder else []
        if standard := self._get(target, "CXX_STANDARD"):
            is_plain = is_off(self._get(target, "CXX_EXTENSIONS") or "ON")
            options.append(f"-std={'c' if is_plain else 'gnu'}++{standard}")
        loose = self._properties.get(("DIRECTORY", folder, "<flags>"), "").replace(";", " ")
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
        if is_within(path, TOOLKIT) or self._disk.is_missing(path) or os.path.isdir(self._disk.real(path)):
            return Path(self._disk.real(path))
        return None

    def _find_source(self, text: str) -> Path | None:
        path = absolute(text, self._top)
        is_source = path.endswith(_COMPILED) and not is_within(path, BUILD)
        return Path(self._disk.real(path)) if is_source else None

    def _target(self, members: list[str]) -> Target:
        folders, defines, options = self._compiler_flags(members[0])
        sources: dict[Path, tuple[str, ...]] = {}
        libraries: dict[str, None] = {}
        is_complete = True
        for member in members:
            is_interface = self._get(member, "TYPE") == "INTERFACE_LIBRARY"
            items = self._with_used(member, "SOURCES")
            items += self._items(self._get(member, "INTERFACE_SOURCES"), member) if is_interface else []
            known = [item for item in items if MARK not in item]
            is_complete = is_complete and not any(_may_be_source(item) for item in items if MARK in item)
            own = {path: item for item in known if (path := self._source(item)) and path not in sources}
            extra: list[str] = []
            if own and member != members[0]:
                more_folders, more_defines, _ = self._compiler_flags(member)
                folders += more_folders
                extra = [f"-D{define}" for define in more_defines if define not in defines]
            sources.update({path: (*extra, *self._source_flags(item)) for path, item in own.items()})
            for name, doubt in self._links(member):
                is_own = self._get(name, "TYPE") and not self._get(name, "IMPORTED")
                if not doubt and not is_own and "INTERFACE" not in self._get(name, "TYPE"):
                    libraries.update(dict.fromkeys(_library_names(name)))
        return Target(
            tuple(sources),
            tuple(dict.fromkeys(folders)),
            defines,
            options,
            tuple(libraries),
            {path: flags for path, flags in sources.items() if flags},
            is_complete,
        )

    def _source_flags(self, source: str) -> list[str]:
        defines, options, flags = (
            self._properties.get(("SOURCE", os.path.normpath(source), f"COMPILE_{kind}"), "")
            for kind in ("DEFINITIONS", "OPTIONS", "FLAGS")
        )
        if not (defines or options or flags):
            return []
        # Upstream shortens __FILE__ for its logs.
        named = tuple(
            define for define in self._items(defines, "") if not if_present(define).startswith("__FILE__")
        )
        _, sorted_defines, others = self._flags(
            source, (), named, (*self._items(options, ""), *shell_words(flags))
        )
        return [*(f"-D{define}" for define in sorted_defines), *others]


def _may_be_source(marked: str) -> bool:
    return not if_present(marked).startswith((BUILD, OBJECTS))


def _library_names(item: str) -> list[str]:
    found = re.fullmatch(r"-l([\w.+-]+)|(?:.*/)?lib([\w.+-]+)\.(?:so|a)|(\w[\w.+-]*)", item)
    # A target for headers, which CANN's CMake files would define.
    return [found[found.lastindex or 0]] if found and not item.endswith("_headers") else []
