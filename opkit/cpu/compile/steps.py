"""Work whose later actions depend on the results of earlier ones."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

from opkit.actions.graph import Action
from opkit.actions.results import BuildError, Results
from opkit.actions.runner import Builder
from opkit.cpu.compile.messages import explain_failure
from opkit.plan.records import Plan

T = TypeVar("T")
Steps = Generator[Sequence[Action], Results, T]
"""Yields the actions of each round, and is sent their results."""


def run_steps(steps: Steps[T]) -> T:
    with Builder() as builder:
        try:
            actions = next(steps)
            while True:
                actions = steps.send(builder.run(actions))
        except StopIteration as end:
            value: T = end.value
            return value
        except BuildError as error:
            raise explain_failure(error) from None


def together(all_steps: Iterable[Steps[T]]) -> Steps[list[T]]:
    """Several of them side by side, so that each round holds the actions of all."""
    running = dict(enumerate(all_steps))
    values = {}
    results = None
    while running:
        actions: list[Action] = []
        for index, steps in list(running.items()):
            try:
                actions += next(steps) if results is None else steps.send(results)
            except StopIteration as end:
                values[index] = end.value
                del running[index]
        if running:
            results = yield actions
    return [values[index] for index in sorted(values)]


def source_texts(plan: Plan, names: Iterable[str]) -> dict[str, str]:
    return {name: plan.read(name).decode(errors="replace") for name in names}
