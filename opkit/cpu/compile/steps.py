"""Work whose later actions depend on the results of earlier ones."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeVar

from opkit.actions.graph import Action, graph_of
from opkit.actions.results import BuildError, Results
from opkit.actions.runner import Builder
from opkit.cpu.compile.messages import explain_failure
from opkit.plan.records import Plan

T = TypeVar("T")
Steps = Generator[Sequence[Action], Results, T]
"""Yields the actions of each round, and is sent their results. `run_steps` also raises a failure in it."""


def run_steps(steps: Steps[T], *, keep_going: bool = False) -> T:
    with Builder(keep_going=keep_going) as builder:
        try:
            actions = next(steps)
            while True:
                try:
                    results = builder.run(actions)
                except BuildError as error:
                    actions = steps.throw(error)
                else:
                    actions = steps.send(results)
        except StopIteration as end:
            value: T = end.value
            return value
        except BuildError as error:
            raise explain_failure(error) from None


def together(all_steps: Iterable[Steps[T]]) -> Steps[list[T]]:
    """Several of them side by side, so that each round holds the actions of all."""
    running = dict(enumerate(all_steps))
    waiting: dict[int, Sequence[Action]] = {}
    values = {}

    def advance(index: int, resume: Callable[[Any], Sequence[Action]], outcome: object) -> None:
        try:
            waiting[index] = resume(outcome)
        except StopIteration as end:
            values[index] = end.value
            waiting.pop(index, None)

    for index, steps in running.items():
        advance(index, steps.send, None)
    while waiting:
        try:
            results = yield [action for actions in waiting.values() for action in actions]
        except BuildError as error:
            # Only those whose own actions failed hear of it. The others ask again.
            for index, actions in list(waiting.items()):
                needed = graph_of(actions)
                if failures := [failure for failure in error.failures if failure.action in needed]:
                    advance(index, running[index].throw, BuildError(failures, error.results))
        else:
            for index in list(waiting):
                advance(index, running[index].send, results)
    return [values[index] for index in sorted(values)]


def source_texts(plan: Plan, names: Iterable[str]) -> dict[str, str]:
    return {name: plan.read(name).decode(errors="replace") for name in names}
