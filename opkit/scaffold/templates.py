"""Finding a template and rendering it. Each folder of `cookiecutters/` is one; nothing else lists them."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opkit.edits.changes import NewFile
from opkit.model.diagnostics import Location
from opkit.model.errors import OpkitError, ReadError, UsageError, did_you_mean
from opkit.model.resources import data_folder
from opkit.read.text import read_text

_MANIFEST = "cookiecutter.json"
# Blocks take no lines of their own. Optimising a template that is rendered once costs more than it saves.
_JINJA_OPTIONS = {"trim_blocks": True, "lstrip_blocks": True, "optimized": False}


@dataclass(frozen=True)
class Template:
    layers: tuple[Path, ...]
    """The cookiecutters that are laid over one another, the base first."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The `_opkit` object of `cookiecutter.json`."""


def built_in_names() -> list[str]:
    return sorted(name for name in os.listdir(data_folder("cookiecutters")) if name[0] not in "_.")


def find_template(name: str) -> Template:
    """A built-in template by name, else a team's own by path."""
    if name in built_in_names():
        return built_in(name)
    if not Path(name, _MANIFEST).is_file():
        known = f"Give a folder with a {_MANIFEST}, or one of {', '.join(built_in_names())}."
        raise UsageError(
            f"unknown template {name!r}", f"{did_you_mean(name, built_in_names())} {known}".strip()
        )
    return _load(Path(os.path.abspath(name)))


def built_in(name: str) -> Template:
    return _load(data_folder("cookiecutters") / name)


def render(
    template: Template, variables: Mapping[str, Any], objects: Mapping[str, Any], *, run_hooks: bool = False
) -> dict[str, NewFile]:
    """The files below the template's top folder. `objects` are visible to Jinja under their own names."""
    from cookiecutter.exceptions import CookiecutterException, UndefinedVariableInTemplate
    from cookiecutter.generate import generate_files
    from cookiecutter.prompt import prompt_for_config
    from jinja2 import TemplateError, TemplateSyntaxError

    top = template.layers[-1]
    if not run_hooks and any((top / "hooks").glob("p*_gen_project*")):
        raise UsageError(f"the template {top} has hooks, which run its code", "Allow that with --run-hooks.")
    values = {"_new_lines": "\n", **template.variables}
    if template.settings:
        values["_jinja2_env_vars"] = _JINJA_OPTIONS
    with tempfile.TemporaryDirectory(prefix="opkit-new-") as scratch:
        merged, output = Path(scratch, "template"), Path(scratch, "output")
        try:
            for layer in template.layers:
                _copy_layer(layer, merged)
            if any(key[0] != "_" and key not in variables for key in values):
                # A team's own variables take their defaults, which may be written in terms of opkit's.
                ours = {key: value for key, value in variables.items() if isinstance(value, str)}
                values = prompt_for_config({"cookiecutter": ours | values | ours}, no_input=True)
            context = {"cookiecutter": {**values, **variables}, **objects}
            folder = Path(generate_files(merged, context, output, accept_hooks=run_hooks))
        except TemplateSyntaxError as error:
            raise OpkitError(
                f"the template {top} is invalid: {error.name}:{error.lineno}: {error.message}"
            ) from None
        except UndefinedVariableInTemplate as error:
            raise OpkitError(
                f"the template {top} cannot be rendered: {error.message}: {error.error}"
            ) from None
        except (CookiecutterException, TemplateError, ValueError, TypeError) as error:
            raise OpkitError(
                f"the template {top} cannot be rendered: {error or type(error).__name__}"
            ) from None
        return {
            path.relative_to(folder).as_posix(): NewFile(path.read_bytes(), bool(path.stat().st_mode & 0o100))
            for path in sorted(folder.rglob("*"))
            # A template leaves out a file of its base by replacing it with an empty one.
            if path.is_file() and (path.stat().st_size or len(template.layers) == 1)
        }


def _copy_layer(layer: Path, merged: Path) -> None:
    """Contents only: a read-only installation must not make the copy read-only."""
    for parent, folders, names in os.walk(layer):
        # pip byte-compiles the templates of tests.
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        target = merged / os.path.relpath(parent, layer)
        target.mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.copyfile(Path(parent, name), target / name)
            (target / name).chmod(0o700 if Path(parent, name).stat().st_mode & 0o100 else 0o600)


def _load(folder: Path) -> Template:
    path = folder / _MANIFEST
    try:
        variables = json.loads(read_text(path))
        settings = dict(variables.pop("_opkit", {}))
    except json.JSONDecodeError as error:
        raise ReadError(Location(path, error.lineno, error.colno), f"invalid JSON: {error.msg}") from None
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise ReadError(Location(path), "the file and its `_opkit` must be JSON objects") from None
    if "extends" not in settings:
        return Template((folder,), variables, settings)
    if settings["extends"] not in os.listdir(data_folder("cookiecutters")):
        hint = f"The built-in templates are {', '.join(built_in_names())}."
        raise ReadError(Location(path), f"it extends the unknown template {settings['extends']!r}", hint)
    base = built_in(settings["extends"])
    return Template((*base.layers, folder), {**base.variables, **variables}, {**base.settings, **settings})
