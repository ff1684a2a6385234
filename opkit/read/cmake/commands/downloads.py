"""Commands that would download code. Each declares a checkout, which the user supplies."""

from __future__ import annotations

import os
from pathlib import Path

from opkit.model.targets import Checkout
from opkit.read.cmake.disk import BUILD, absolute
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.unknown import MARK, if_present
from opkit.read.cmake.values import by_keyword, first, split, wrong_arguments

_KEYWORDS = ("GIT_REPOSITORY", "GIT_TAG", "URL", "SOURCE_DIR")


def _declare(run: Interpreter, arguments: list[str]) -> None:
    if not arguments:
        raise wrong_arguments(run.command.name)
    label, groups = arguments[0], by_keyword(arguments[1:], _KEYWORDS)
    key = ("GLOBAL", label.lower(), "<source folder>")
    if MARK not in run.state.globals.get(key, MARK):
        return
    given, address = first(groups, "SOURCE_DIR"), if_present(first(groups, "GIT_REPOSITORY", "URL"))
    if MARK in given + label:
        run.state.globals[key] = run.unknown(f"where {label} is downloaded to")
        return
    # With no folder given it would lie in the build folder, which is taken to be the usual one.
    usual = f"{run.state.text('CMAKE_SOURCE_DIR')}/build"
    place = absolute(given or f"{BUILD}/_deps/{label.lower()}-src", BUILD).replace(BUILD, usual)
    run.state.globals[key] = place
    if address and MARK not in place:
        name = os.path.basename(place) if given and not place.startswith(usual) else label
        known = (text if MARK not in text else "" for text in (address, first(groups, "GIT_TAG")))
        checkout = Checkout(name, Path(place), next(known), next(known), run.command.location)
        run.disk.mount(run.checkouts.setdefault(place, checkout))


def _source_folder(run: Interpreter, label: str) -> str:
    folder = run.state.globals.get(("GLOBAL", label.lower(), "<source folder>"), "")
    # Where only the address was in doubt, every branch gave the same folder.
    return folder if len(split(folder)) == 1 else run.unknown(f"where {label} is downloaded to")


run_fetchcontent_declare = _declare


def run_externalproject_add(run: Interpreter, arguments: list[str]) -> None:
    _declare(run, arguments)
    run.state.globals["TARGET", arguments[0], "TYPE"] = "UTILITY"


def run_externalproject_get_property(run: Interpreter, arguments: list[str]) -> None:
    for name in arguments[1:]:
        is_source = name.upper() == "SOURCE_DIR"
        run.state.set(name, _source_folder(run, arguments[0]) if is_source else f"{BUILD}/{arguments[0]}")


def run_fetchcontent_populate(run: Interpreter, arguments: list[str]) -> None:
    _declare(run, arguments)
    run.state.globals["GLOBAL", arguments[0].lower(), "<populated>"] = "TRUE"
    run_fetchcontent_getproperties(run, arguments[:1])


def run_fetchcontent_makeavailable(run: Interpreter, arguments: list[str]) -> None:
    for label in arguments:
        run_fetchcontent_populate(run, [label])


def run_fetchcontent_getproperties(run: Interpreter, arguments: list[str]) -> None:
    if not arguments:
        raise wrong_arguments("FetchContent_GetProperties")
    label = arguments[0].lower()
    if is_populated := run.state.globals.get(("GLOBAL", label, "<populated>")):
        values = {
            "POPULATED": is_populated,
            "SOURCE_DIR": _source_folder(run, label),
            "BINARY_DIR": f"{BUILD}/_deps/{label}-build",
        }
        groups = by_keyword(arguments[1:], values)
        for suffix, value in values.items():
            run.state.set(first(groups, suffix) or f"{label}_{suffix}", value)


def run_add_cann_third_party(run: Interpreter, arguments: list[str]) -> None:
    """Of CANN's shared CMake files, which upstream's trees download first."""
    for name in arguments[:1]:
        place = f"{run.state.text('CANN_3RD_LIB_PATH')}/{name}"
        _declare(run, [name, "URL", f"https://gitcode.com/cann-src-third-party/{name}", "SOURCE_DIR", place])
        run.state.set(f"{name.upper()}_SOURCE_PATH", place)
        run.state.unknown_names[f"{name.upper()}_", ""] = run.unknown(f"add_cann_third_party({name})")
        for target in {"json": ["json"], "eigen": ["Eigen3::Eigen"]}.get(name, ()):
            run.state.globals["TARGET", target, "TYPE"] = "INTERFACE_LIBRARY"
            folder = f"{place}/include" if name == "json" else place
            run.state.globals["TARGET", target, "INTERFACE_INCLUDE_DIRECTORIES"] = folder
