"""What to tell a user of an include that leads nowhere."""

from __future__ import annotations

import os
import re
from pathlib import Path

from opkit.model.config import CONFIG_NAME
from opkit.model.diagnostics import Diagnostic, Location, Related, Severity, display_path
from opkit.model.targets import Checkout
from opkit.read.checkouts import VARIABLE
from opkit.read.includes.directives import Purpose
from opkit.read.includes.index import tail_of
from opkit.read.includes.libraries import LIBRARIES, library_of
from opkit.read.includes.outside import RELEASES, is_listed
from opkit.read.includes.resolver import Link
from opkit.read.includes.searches import HostSearch, ProjectSearch

MISSING_HEADER = "missing-header"
MISSING_CHECKOUT = "missing-checkout"
UNPORTABLE_HEADER = "unportable-header"

_SHOWN_CANDIDATES = 8
_GENERATED = re.compile(r"aclnn(Inner)?_(\w+)\.h")


def describe(search: ProjectSearch, path: str, link: Link) -> Diagnostic:
    location, name = search.files.locate(path, link.include), link.include.name
    if link.found and link.found.path:
        severity = Severity.ERROR if search.includes.purpose.is_for_another_machine else Severity.WARNING
        hint = "Name it from a folder in include_folders."
        return Diagnostic(UNPORTABLE_HEADER, severity, location, f"{name} {link.found.caveat}", hint)
    if link.found and (library := library_of(name)):
        hint = f"With a checkout called {library.name}, the package holds its headers."
        message = f"this header {link.found.caveat}"
        return Diagnostic(UNPORTABLE_HEADER, Severity.WARNING, location, message, hint)
    if link.found:
        hint = f"If every machine that builds has it, add its name to system_headers in {CONFIG_NAME}."
        return Diagnostic(UNPORTABLE_HEADER, Severity.WARNING, location, f"{name} {link.found.caveat}", hint)
    if link.include.purpose is Purpose.COMPUTED:
        message = f"opkit cannot tell which file `{name}` names"
        hint = "Define the macro in a file that this source includes, or with -D."
    elif wrong := _wrong_name(search, path, name):
        message, hint = wrong
    elif checkout := _missing_checkout(search, name, location):
        return checkout
    else:
        message, hint = _not_found(search, name)
    return Diagnostic(MISSING_HEADER, Severity.ERROR, location, message, hint)


def missing_checkout(checkout: Checkout, location: Location, need: str) -> Diagnostic:
    name, commit = checkout.name, checkout.commit or _pinned_commit(checkout)
    source = (checkout.address or name) + (f" at {commit}" if commit else "")
    hint = (
        f"Check out {source}. Then set {VARIABLE} to the folder that holds `{name}`, "
        f"or write `checkouts: {{{name}: DIR}}` in {CONFIG_NAME}."
    )
    related = () if checkout.location == location else (Related(checkout.location, "declared here"),)
    message = f"{need} {name}, which is not checked out"
    return Diagnostic(MISSING_CHECKOUT, Severity.ERROR, location, message, hint, related)


def _wrong_name(search: ProjectSearch, path: str, name: str) -> tuple[str, str] | None:
    if link := search.broken_link(path, name):
        return f"{name} is a link to {os.readlink(link)}, which does not exist", "Mend the link."
    if "\\" in name:
        return f"{name} has a backslash, which separates no folders on Linux", "Write / in its place."
    beside = search.beside(path, name)
    if beside and isinstance(search, HostSearch) and search.leaves_project(path, beside):
        hint = "Use -C with a folder that holds both, or add its folder to include_folders."
        return f"{name} is outside the project, so a package could not hold it", hint
    if candidates := search.candidates(name):
        shown = ", ".join(display_path(Path(path)) for path in candidates[:_SHOWN_CANDIDATES])
        more = f" and {len(candidates) - _SHOWN_CANDIDATES} more" if candidates[_SHOWN_CANDIDATES:] else ""
        message = f"{name} is on no search path, and could be {shown}{more}"
        return message, "Write more of its path, or add its folder to include_folders."
    tail = tail_of(name)
    for other in search.includes.index.named_like(tail):
        if other.lower().endswith(f"/{tail.lower()}") and not other.endswith(f"/{tail}"):
            return f"{name} is spelled {other[-len(tail) :]} on disk", "Letter case counts on Linux."
    return None


def _missing_checkout(search: ProjectSearch, name: str, location: Location) -> Diagnostic | None:
    libraries, library = search.includes.libraries, library_of(tail_of(name))
    if library and library.name not in libraries.at_hand:
        unpinned = Checkout(library.name, Path(), library.address, "", location)
        return missing_checkout(libraries.declared.get(library.name, unpinned), location, f"{name} is in")
    for checkout in libraries.missing:
        is_searched = any(Path(folder).is_relative_to(checkout.place) for folder in search.folders)
        # The headers of these have names that tell them.
        is_telling = any(other.name == checkout.name and other.installed for other in LIBRARIES)
        if not library and not is_telling and (is_searched or checkout.place.name in name.split("/")):
            return missing_checkout(checkout, location, f"{name} was not found, and may be in")
    return None


def _not_found(search: ProjectSearch, name: str) -> tuple[str, str]:
    includes, library = search.includes, library_of(tail_of(name))
    if library:
        declared = includes.libraries.declared.get(library.name)
        commit = declared and (declared.commit or _pinned_commit(declared))
        message = (
            f"the checkout of {library.name} in {includes.libraries.at_hand[library.name]} has no {name}"
        )
        return message, f"This tree is built with its commit {commit}." if commit else "Try another commit."
    if generated := _GENERATED.fullmatch(name):
        kind = "aclnn_inner" if generated[1] else "aclnn"
        hint = f"CANN generates it if {generated[2]} is in the package, with the aclnn type {kind}."
        return f"{name} was not found", hint
    toolkit = includes.cann(search.path.side).toolkit
    cann = f"the toolkit in {toolkit}" if toolkit else f"CANN {' or '.join(RELEASES)}"
    hint = (
        f"Add its folder to include_folders in {CONFIG_NAME}, "
        "or its name to system_headers if every machine that builds has it."
    )
    if unlisted := [folder for folder in search.path.cann_folders if not (toolkit or is_listed(folder))]:
        hint += f" opkit has no table of the toolkit's {unlisted[0]}, which the cann toolchain would search."
    return f"{name} is not in the project, in {cann} or among the system's headers", hint


def _pinned_commit(checkout: Checkout) -> str:
    """Git keeps a submodule's commit in the tree. Listing a tree runs none of a repository's hooks."""
    import subprocess

    if checkout.location.path.name != ".gitmodules":
        return ""
    command = ["git", "-C", str(checkout.location.path.parent), "ls-tree", "HEAD", "--", str(checkout.place)]
    try:
        words = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).stdout.split()
    except FileNotFoundError:
        return ""
    return words[2].decode() if words[1:2] == [b"commit"] else ""
