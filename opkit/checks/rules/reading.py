"""The findings of reading and planning, which have a name and a text but no check here."""

from __future__ import annotations

from opkit.checks.registry import ERROR, RULES, WARNING, Rule

for _rule in (
    Rule(
        "unreadable",
        ERROR,
        """A file that opkit cannot read.

        It is missing, not UTF-8, past a limit of size or nesting, or malformed; the message says which.
        Nothing is guessed, so the checks that need the file are not run. All other files are still checked.
        """,
        __name__,
    ),
    Rule(
        "invalid-definition",
        ERROR,
        """A definition on which CANN's `op_build` fails, crashes, or writes wrong ops-info.

        Lists of dtypes and formats that differ in length, a `Follow` of an unknown name and a tensor with
        no dtype are such mistakes. For most of them `op_build` gives no cause, and for some it exits with
        status 0.
        """,
        __name__,
    ),
    Rule(
        "extension-ignored",
        WARNING,
        """A module extension has no effect.

        It matches no operator, or registers a compute unit that the operator's own definition declares too.
        """,
        __name__,
    ),
    Rule(
        "aicpu-unreachable",
        WARNING,
        """An AI CPU kernel that the device would not find.

        The kernel has no description, or registers another name than the description's op type or
        `functionName`, or the description leaves `opKernelLib` at the value for CANN's own kernels.
        All of these build without a message, and fail only when a graph runs the operator.
        """,
        __name__,
    ),
    Rule(
        "unknown-dependency",
        WARNING,
        """An operator depends on one that is not in the project.

        `opkit package` reports this. The package is built without the dependency, which must then come from
        CANN or from another package.
        """,
        __name__,
    ),
):
    RULES[_rule.name] = _rule
