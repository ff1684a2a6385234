"""An action's key, and the notes that say why a key is new."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from opkit.actions.cache import Cache, digest_of, file_digest
from opkit.actions.graph import Action, Output
from opkit.actions.results import Results
from opkit.model import fs
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError


class Contents:
    """The hashes of one build's inputs. Each source is read once, however many actions use it."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._digests: dict[Path | bytes, str] = {}

    def of(self, action: Action, results: Results) -> dict[str, str]:
        """The hash of each file in the action's folder."""
        digests = {}
        for name, item in action.inputs.items():
            if not isinstance(item, Output):
                digests[name] = self._digests.get(item) or self._read(item)
            elif item.name.endswith("/"):
                for output, blob in results[item.action].outputs.items():
                    if output.startswith(item.name):
                        digests[name + output[len(item.name) :]] = blob.digest
            elif item.name in results[item.action].outputs:
                digests[name] = results[item.action].outputs[item.name].digest
            else:
                raise OpkitError(f"{item.action.name} did not write {item.name}")
        return digests

    def store_sources(self, action: Action) -> None:
        """Copy sources into the cache, so that the command reads exactly what its key was made from."""
        for item in action.inputs.values():
            if isinstance(item, Output) or self._cache.holds(self._digests[item]):
                continue
            if self._cache.add(item).digest != self._digests[item]:
                raise OpkitError(f"{item!s} changed during the build", "Build again.")

    def _read(self, item: Path | bytes) -> str:
        if isinstance(item, Path):
            fs.note(fs.Question.CONTENT, item)
        digest = digest_of(item) if isinstance(item, bytes) else file_digest(item, self._cache)
        self._digests[item] = digest
        return digest


def recipe_of(action: Action, inputs: dict[str, str]) -> dict[str, Any]:
    """All that can change the action's result."""
    recipe: dict[str, Any] = {
        "command": list(action.command),
        "environment": {**action.tools.environment, **action.environment},
        "inputs": inputs,
        "outputs": list(action.outputs),
        "tools": action.tools.identity,
    }
    if action.links or action.nothing_to_do:
        recipe.update(links=dict(action.links), nothing_to_do=action.nothing_to_do)
    if action.trace:
        recipe.update(trace=action.trace.value)
    return recipe


def key_of(recipe: dict[str, Any]) -> str:
    return digest_of(json.dumps(recipe, sort_keys=True).encode())


def note_run(cache: Cache, action: Action, recipe: dict[str, Any], seconds: float) -> None:
    cache.write_record("notes", _note_name(action), {**recipe, "seconds": seconds})


def expected_seconds(cache: Cache, action: Action) -> float:
    last = cache.read_record("notes", _note_name(action))
    return float(last["seconds"]) if last else action.cost


def reason_to_run(cache: Cache, action: Action, recipe: dict[str, Any]) -> str:
    """How the action differs from its last run."""
    last = cache.read_record("notes", _note_name(action))
    if last is None:
        return "it has not been built before"
    reasons = []
    if last["tools"] != recipe["tools"]:
        reasons.append(f"the toolchain ({action.tools.label}) changed")
    if (last["command"], last["outputs"]) != (recipe["command"], recipe["outputs"]):
        reasons.append("the command changed")
    reasons += [f"${name} {change}" for name, change in _changes(last["environment"], recipe["environment"])]
    sources = action.sources
    for name, change in _changes(last["inputs"], recipe["inputs"]):
        reasons.append(f"{display_path(sources[name]) if name in sources else name} {change}")
    return summary(reasons) or "its result is no longer in the cache"


def summary(changes: list[str]) -> str:
    return ", ".join([*changes[:3], f"{len(changes) - 3} more changes"] if len(changes) > 4 else changes)


def _changes(old: dict[str, str], new: dict[str, str]) -> list[tuple[str, str]]:
    return [
        (name, "was added" if name not in old else "changed" if name in new else "was removed")
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    ]


def _note_name(action: Action) -> str:
    return digest_of(ascii(action.name).encode())
