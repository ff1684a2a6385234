"""Whether an installed operator is the one that a folder's sources describe."""

from __future__ import annotations

import os
from pathlib import Path

from opkit.actions.reads import ask, question_of
from opkit.cann.toolkit import find_toolkit
from opkit.model import fs
from opkit.model.diagnostics import Diagnostic, Severity, display_path, unplaced
from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.manifest import read_manifest
from opkit.plan.single import Origin, fingerprint_of

_REINSTALL = "Run `opkit package` and `opkit install` again."
_loaded: dict[str, str] = {}
"""By its path, the hashes of each vendor's manifest and library when this process first called into it."""


def check_sources(vendor: Path, op_type: str, origin: Origin) -> list[Diagnostic]:
    """Raises for other sources. A vendor that does not say gets a warning."""
    fs.note(fs.Question.CONTENT, vendor / layout.MANIFEST)
    operators = read_manifest(vendor).operators if os.path.exists(vendor / layout.MANIFEST) else ()
    installed = {item.unit: item.sources for item in operators if item.op_type == op_type and item.sources}
    if not installed:
        message = f"{vendor} does not record the sources of its {op_type}, so they may differ. {_REINSTALL}"
        return [unplaced("unknown-sources", Severity.WARNING, message)]
    for unit, sources in installed.items():
        # A source package is planned with no toolkit at hand, and a tree's CMake may ask what that holds.
        if fingerprint_of(origin, unit) != sources:
            toolkit = find_toolkit()
            if not toolkit or fingerprint_of(origin, unit, toolkit.root) != sources:
                folder = display_path(origin.path)
                raise OpkitError(
                    f"the {op_type} in {vendor} was built from other sources than {folder}",
                    f"{_REINSTALL} To call it as it is, load the vendor's folder.",
                )
    return []


def require_as_loaded(vendor: Path) -> None:
    """A process keeps the libraries and kernels that it has loaded, whatever is installed after."""
    files = (str(vendor / name) for name in (layout.MANIFEST, layout.API_LIBRARY))
    state = "".join(ask(question_of(fs.Question.CONTENT, path)) for path in files)
    if _loaded.setdefault(os.path.abspath(vendor), state) != state:
        raise OpkitError(f"{vendor} was installed again after this process had loaded it", "Restart Python.")
