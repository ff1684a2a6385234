"""What a piece of work read and looked for, and whether all of that still holds.

Cached actions, finished packages, loaded operators and JIT kernels are all reused on this one condition.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from opkit.actions.cache import Cache, digest_of, file_digest
from opkit.actions.stamps import Stamp, is_settled, stamp_of
from opkit.model import fs
from opkit.model.diagnostics import display_path
from opkit.model.fs import Question

Answers = Mapping[str, str]
"""By question, as `question_of` spells one."""

UNKNOWN = "\0"
"""The answer for what changed while it was in use. It never holds."""


def question_of(kind: Question, subject: str, names: Iterable[str] = ()) -> str:
    return f"{kind.value}\0{subject}\0{'/'.join(sorted(names))}"


def subject_of(question: str) -> str:
    return question.split("\0")[1]


def ask(question: str, cache: Cache | None = None) -> str:
    """The answer as it is now. Empty for what is missing."""
    kind, subject, names = question.split("\0")
    try:
        if kind == Question.CONTENT:
            return file_digest(subject, cache) if os.path.isfile(subject) else ""
        if kind == Question.FOUND:
            return "/".join(sorted(set(os.listdir(subject)).intersection(names.split("/"))))
        if kind == Question.KIND:
            return _kind(subject)
        if kind == Question.LISTING:
            with os.scandir(subject) as found:
                listed = sorted((item.name, item.is_symlink(), item.is_dir()) for item in found)
            return digest_of(ascii(listed).encode())
    except OSError:
        return ""
    if kind == Question.REAL_PATH:
        return os.path.realpath(subject)
    return os.environ.get(subject, "") if kind == Question.VARIABLE else ascii(fs.matching_variables(subject))


def _kind(path: str) -> str:
    mode = os.lstat(path).st_mode
    if stat.S_ISLNK(mode):
        return f"link to {os.readlink(path)}, {[stat.S_IFMT(mode) for mode in stamp_of(path)[:1]]}"
    return "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other"


class Present:
    """The answers at one time, such as during a build. Each question is asked once."""

    def __init__(self, cache: Cache | None = None) -> None:
        self._cache = cache
        self._answers: dict[str, str] = {}

    def changes(self, answers: Answers) -> list[str]:
        """Each path for which an answer no longer holds, with what happened to it."""
        for question in answers.keys() - self._answers.keys():
            self._answers[question] = ask(question, self._cache)
        if answers.items() <= self._answers.items():
            return []
        changed = (
            line
            for question, answer in answers.items()
            if answer != self._answers[question]
            for line in _differences(question, answer, self._answers[question])
        )
        return list(dict.fromkeys(changed))


def _differences(question: str, old: str, new: str) -> list[str]:
    path = Path(subject_of(question))
    if not question.startswith(Question.FOUND) or old == UNKNOWN:
        return [f"{display_path(path)} {'was added' if not old else 'changed' if new else 'was removed'}"]
    before, after = (set(filter(None, names.split("/"))) for names in (old, new))
    return [
        f"{display_path(path / name)} was {'added' if name in after else 'removed'}"
        for name in sorted(before ^ after)
    ]


class Reads:
    """Collects answers, and tells with one `stat` for each path whether they still hold."""

    def __init__(self) -> None:
        self.answers: dict[str, str] = {}
        self._of_variables: list[str] = []
        self._by_path: dict[str, list[str]] = {}
        self._stamps: dict[str, Stamp | None] = {}
        """For each path, a settled stamp under which its answers held."""

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Takes in all that this thread asks through `fs`, and all that its builds read."""
        token = fs.recording.set(self)
        try:
            yield
        finally:
            fs.recording.reset(token)

    def note(self, question: Question, subject: str) -> None:
        if "\0" not in subject and (asked := question_of(question, subject)) not in self.answers:
            self._add(asked, ask(asked))

    def merge(self, answers: Answers) -> None:
        for question, answer in answers.items() - self.answers.items():
            self._add(question, answer)

    def hold(self) -> bool:
        if any(ask(question) != self.answers[question] for question in self._of_variables):
            return False
        for path, trusted in list(self._stamps.items()):
            if (stamp := stamp_of(path)) != trusted:
                settled = is_settled(stamp)
                if any(ask(question) != self.answers[question] for question in self._by_path[path]):
                    return False
                self._stamps[path] = stamp if settled else None
        return True

    def _add(self, question: str, answer: str) -> None:
        is_new = question not in self.answers
        self.answers[question] = answer if is_new else UNKNOWN
        if question.startswith(Question.VARIABLE):
            self._of_variables.append(question)
            return
        path = subject_of(question)
        self._by_path.setdefault(path, []).append(question)
        self._stamps[path] = None
