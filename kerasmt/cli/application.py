"""Gathers the commands, and turns a user's mistake into one line."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from kerasmt._support import startup
from kerasmt._support.version import __version__
from kerasmt.cli.console import report
from kerasmt.cli.corpus import corpus
from kerasmt.cli.evaluate import evaluate
from kerasmt.cli.export import export
from kerasmt.cli.generate import generate
from kerasmt.cli.presets import list_presets
from kerasmt.cli.rescore import rescore
from kerasmt.cli.score import score
from kerasmt.cli.serve import serve
from kerasmt.cli.train import train
from kerasmt.cli.translate import translate

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (translate, serve, train, evaluate, score, generate, rescore, export, corpus):
    app.command()(command)
app.command("list")(list_presets)

_LIGHT_COMMANDS = ("translate", "serve", "corpus", "list")
_TAKE_SEVERAL = ("--train", "--validation", "--test", "--set")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """The models that started neural machine translation."""
    if version or context.invoked_subcommand is None:
        print(f"kerasmt {__version__}" if version else context.get_help())
        raise typer.Exit
    if context.invoked_subcommand not in _LIGHT_COMMANDS:
        startup.require_full_install(f"`kerasmt {context.invoked_subcommand}`")


def _one_value_each(arguments: Sequence[str]) -> list[str]:
    """Typer has no option with a varying number of values: `--train A B` becomes two options."""
    expanded: list[str] = []
    option, several = "", _TAKE_SEVERAL + ("--columns",) * ("translate" in arguments[:1])
    is_a_file = any(argument.partition("=")[0] == "--file" for argument in arguments)
    for argument in arguments:
        if argument.startswith("-"):
            option = argument.partition("=")[0]
        elif option in several and expanded[-1] != option:
            expanded.append(option)
            option = option if is_a_file or option != "--columns" else ""  # texts follow two
        expanded.append(argument)
    return expanded


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return error.format_message() if isinstance(error, typer.TyperException) else str(error)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: report(f"Warning: {message}")
            status = app(_one_value_each(arguments), "kerasmt", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        return 128 + signal.SIGINT
    except BrokenPipeError:  # Python would flush again as it exits, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (typer.TyperException, ValueError, OSError, ImportError, MemoryError) as error:
        report(f"Error: {_describe(error)}")
        return getattr(error, "exit_code", 1)
    return status or 0


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whatever the locale says
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # or Python spends a second on taking TensorFlow apart
    sys.exit(run(sys.argv[1:]))
