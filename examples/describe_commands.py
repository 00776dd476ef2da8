"""Write the manual's reference of the commands, from their own definitions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from kerasmt.cli.application import app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
<!-- Written by `python examples/describe_commands.py`. Change the commands, and run it again. -->

# Commands

This page lists every option of `kerasmt`, as `kerasmt COMMAND --help` does. Results go to standard
output, and progress and warnings to standard error. A command that fails prints a line that begins
with `Error:`, and its exit status is not 0. [Troubleshooting](troubleshooting.md) has the remedies.
"""


def cell(text: str) -> str:
    """Flags are set as code, and nothing else is read as Markdown."""
    return re.sub(r"`[^`]*`|--[\w-]+|\w+_\w+|\*", lambda m: f"`{m[0].strip('`')}`", text)


def row(parameter: Any) -> str:
    names = " / ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.param_type_name == "argument":
        names = parameter.metavar
    elif not parameter.is_flag:
        names += f" {parameter.metavar or 'VALUE'}"
    default = "required" if parameter.required else ""
    if parameter.default is True:
        default = f"`{parameter.opts[0]}`"
    elif parameter.default is not None and parameter.default is not False:
        default = f"`{parameter.default}`"
    variable = f" `{parameter.envvar}` may hold it instead." if parameter.envvar else ""
    return f"| `{names}` | {default} | {cell(parameter.help)}{variable} |"


def lines() -> Iterator[str]:
    commands = typer.main.get_group(app).commands
    yield from (INTRODUCTION, "| Command | What it does |", "|---|---|")
    yield from (f"| [`{name}`](#kerasmt-{name}) | {one.help} |" for name, one in commands.items())
    for name, command in commands.items():
        yield f"\n## kerasmt {name}\n\n{command.help}"
        if command.params:
            yield "\n| Option | Default | Meaning |\n|---|---|---|"
            yield from map(row, command.params)


def page() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
