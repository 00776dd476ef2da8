"""The command line: a thin shell over the Python interface, one module a command."""

from kerasmt.cli.application import main

__all__ = ["main"]
