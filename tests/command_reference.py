"""docs/commands.md, from the commands' own help: python -m tests.command_reference > docs/commands.md"""

import inspect

import typer

from opkit.cli.commands import COMMANDS, create_app

HEADER = """# Commands

Exit status 0 is success, 1 is findings or a failed build, and 2 is a wrong call. With `--format json`,
standard output holds only JSON. Without a terminal nothing prompts. `NO_COLOR` turns colours off, and
`opkit --install-completion` sets up completion for your shell.

Every command takes `-C DIR`, the [project](projects.md#the-root).
"""


def commands(group=None, prefix="opkit"):
    group = group or typer.main.get_command(create_app(list(COMMANDS)))
    order = [*COMMANDS, *group.commands]
    for name in sorted(group.commands, key=order.index):
        command = group.commands[name]
        yield f"{prefix} {name}", command
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")


def section(name, command):
    summary, _, examples = inspect.cleandoc(command.help).replace("\b\n", "").partition("Example:")
    context = typer.Context(command)
    records = [option.get_help_record(context) for option in command.params if "-C" not in option.opts]
    rows = [f"| `{usage}` | {text} |" for usage, text in (map(cell, record) for record in records if record)]
    table = ["| Option | Meaning |\n|---|---|\n" + "\n".join(rows)] * bool(rows)
    example = [f"```sh\n{examples.strip()}\n```"] * bool(examples)
    return "\n\n".join([f"## {name}", summary.strip(), *example, *table]) + "\n"


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def page():
    return "\n".join([HEADER, *(section(*item) for item in commands())])


if __name__ == "__main__":
    print(page(), end="")
