"""Finished package files, cached as the result of the whole build.

The `cpu` toolchain learns its actions from the results of earlier ones, so finding that none has to run
means reading every preprocessed kernel again. All of that follows from what the key here covers, and
from what those actions read.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from opkit.actions.cache import Cache, CacheEntry, LostFileError, digest_of, file_digest
from opkit.actions.reads import Present, Reads
from opkit.actions.results import Results
from opkit.model.resources import PACKAGE
from opkit.packaging.format.files import atomic_write
from opkit.packaging.format.manifest import Manifest, parse_manifest
from opkit.plan.records import Plan


class Finished(NamedTuple):
    manifest: Manifest
    paths: Sequence[Path]
    actions: int
    """How many it takes to build."""


class FinishedPackages:
    def __init__(self, plans: Sequence[Plan], identity: str, settings: object) -> None:
        """`identity` is the toolchain's. Without one, nothing is recalled or remembered."""
        self._plans = plans
        self._identity = identity
        self._settings = repr(settings), os.environ.get("SOURCE_DATE_EPOCH")
        self._key = self._identity and self._measure()

    def recall(self, folder: Path) -> list[Finished]:
        """Write the packages of an equal build into a folder. Empty when there has been none."""
        entry = Cache().lookup(self._key) if self._key else None
        if entry is None or Present().changes(entry.reads):
            return []
        try:
            for name, blob in entry.outputs.items():
                mode = 0o755 if name.endswith(".run") else 0o666
                with (
                    open(Cache().serve(blob.digest), "rb") as source,
                    atomic_write(folder / name, mode) as copy,
                ):
                    shutil.copyfileobj(source, copy)
        except (LostFileError, FileNotFoundError):
            return []
        return [
            Finished(parse_manifest(manifest), [folder / name for name in names], actions)
            for manifest, names, actions in json.loads(entry.log)
        ]

    def remember(self, packages: Sequence[Finished], results: Sequence[Results]) -> None:
        # A file that changed during the build may be in the packages in either state.
        if not self._key or self._measure() != self._key:
            return
        log = [
            (item.manifest.document(), [path.name for path in item.paths], item.actions) for item in packages
        ]
        cache, reads = Cache(), Reads()
        for result in (result for found in results for result in found.values()):
            reads.merge(result.reads)
        # The packages are written, so a full cache is no failure.
        with suppress(OSError):
            outputs = {path.name: cache.add(path) for item in packages for path in item.paths}
            cache.write_record("results", self._key, CacheEntry(outputs, 0, json.dumps(log), reads.answers))

    def _measure(self) -> str:
        cache = Cache()
        plans = [
            (plan.to_json(), {name: _digest(cache, file) for name, file in plan.files.items()})
            for plan in self._plans
        ]
        facts = [plans, self._identity, self._settings, cache.folder_digest(str(PACKAGE))]
        return digest_of(json.dumps(facts, sort_keys=True).encode())


def _digest(cache: Cache, file: Path | bytes) -> str:
    return digest_of(file) if isinstance(file, bytes) else file_digest(file, cache)
