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
        "inactive-definition",
        WARNING,
        """An `OP_ADD` lies under an `#if` that does not hold, in a file whose other operators are built.

        opkit reads a definition with the macros of the tree's CMake and of `host.defines` in `opkit.yaml`.
        """,
        __name__,
    ),
    Rule(
        "missing-header",
        ERROR,
        """An include that leads to no file of the project, of a checkout, of CANN or of the system.

        `opkit package`, `list` and `test` report this, for includes that the compute unit can reach. Add the
        header's folder to `include_folders` in `opkit.yaml`, or its name to `system_headers` if every
        machine that builds has it.
        """,
        __name__,
    ),
    Rule(
        "missing-checkout",
        ERROR,
        """Outside code that the tree is built from, such as opbase or a submodule, is not checked out.

        `opkit package` reports this with the address and the commit. Name your checkout under `checkouts`
        in `opkit.yaml`, or the folder that holds it in `OPKIT_CHECKOUTS`.
        """,
        __name__,
    ),
    Rule(
        "unportable-header",
        WARNING,
        """A header that the machine which builds a package may not have.

        Only an older CANN has it, or it is installed on this machine and is no standard header, or the
        include has an absolute path. The last is an error in a source package.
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
