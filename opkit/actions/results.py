"""What a build gives back."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opkit.actions.cache import Blob, Cache
from opkit.actions.graph import Action
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError


@dataclass(frozen=True)
class Result:
    action: Action
    cache: Cache
    outputs: Mapping[str, Blob]
    seconds: float
    """How long the command took when it ran, which may have been in an earlier build."""
    raw_log: str
    reads: Mapping[str, str]
    reason: str = ""
    """Why the command ran. Empty when the result came from the cache."""
    problem: str = ""
    """Why the action failed."""

    @property
    def ran(self) -> bool:
        return bool(self.reason)

    @property
    def log(self) -> str:
        """What the command printed, with the paths of the user's own files."""
        return with_real_paths(self.raw_log, self.action)

    def path(self, name: str = "") -> Path:
        """The read-only file of an output, by default the first. Its name is the hash of its content."""
        return Path(self.cache.serve(self.outputs[name or self.action.outputs[0]].digest))

    def files(self, folder: str = "") -> dict[str, Path]:
        """The outputs below a folder such as `out/`, by their names there."""
        return {name[len(folder) :]: self.path(name) for name in self.outputs if name.startswith(folder)}


Results = Mapping[Action, Result]

_DEFINED_TWICE = "Two sources define one name. Rename it in one, or leave one's operator out with --exclude."


class BuildError(OpkitError):
    """Actions failed. `results` holds those that succeeded."""

    def __init__(self, failures: Sequence[Result], results: Results) -> None:
        # One mistake in a header fails all of an operator's kernels with the same log.
        headings: dict[str, list[str]] = {}
        for item in failures:
            headings.setdefault(item.log, []).append(f"{item.action.name} failed: {item.problem}")
        reports = ["\n".join([*lines, log]).rstrip() for log, lines in headings.items()]
        if len(failures) > 1:
            reports.append(f"{len(failures)} actions failed")
        is_twice = any("multiple definition of" in log for log in headings)
        super().__init__("\n\n".join(reports), _DEFINED_TWICE if is_twice else "")
        self.failures = tuple(failures)
        self.results = results


def with_real_paths(log: str, action: Action) -> str:
    """Put the paths of the user's files in place of their names in the action's folder."""
    sources = action.sources if log else {}
    if not sources:
        return log
    roots = "|".join(sorted({re.escape(name.split("/")[0]) for name in action.inputs}))
    # A name may hold spaces, so each place where it could end is tried.
    ends = re.compile(r"[\s:,;'\"()\]]|$")
    pieces, done = [], 0
    for start in re.finditer(rf"(?<![\w/.-])(?:\./)?(?:{roots})", log):
        rest = log[start.start() : start.start() + 1024].partition("\n")[0]
        for end in ends.finditer(rest) if start.start() >= done else ():
            source = sources.get(posixpath.normpath(rest[: end.start()]))
            if source:
                pieces += [log[done : start.start()], display_path(source)]
                done = start.start() + end.start()
                break
    return "".join(pieces) + log[done:]
