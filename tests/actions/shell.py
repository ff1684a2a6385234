"""Actions that are one line of shell."""

import time

from opkit.actions.graph import Action


def shell(name, script, inputs=None, outputs=("out",), **settings):
    return Action(name, ["sh", "-c", script], inputs or {}, outputs, **settings)


def ran(results):
    """The reason for each action that was not served from the cache."""
    return {action.name: result.reason for action, result in results.items() if result.ran}


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
