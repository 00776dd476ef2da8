"""The public surface as plain data: the names that the manual's pages show, and the flags.

To pin a release, run this file in its checkout and keep the output beside it:

    python -m tests.released.surface > tests/released/COMMIT.json
"""

import inspect
import json
import pkgutil
import re
from pathlib import Path

import typer

import kerasmt
from kerasmt.cli.application import app

MODULES = (
    "baselines callbacks datasets layers models optimizers plots prose runtime search testing text"
)


def arguments(function):
    """Each argument as [name, kind] or [name, kind, default]."""
    return [
        [p.name, p.kind.name] + ([] if p.default is p.empty else [repr(p.default)])
        for p in inspect.signature(function).parameters.values()
    ]


def describe(value):
    """A function's arguments, or None for what is only read."""
    return arguments(value) if inspect.isroutine(value) else None


def members(cls):
    """What our own classes among its ancestors define."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("kerasmt")]
    return sorted({name for base in ours for name in vars(base) if hasattr(cls, name)})


def shown():
    """The code on the manual's pages. The reference only lists modules, so it is left out."""
    pages = [Path("README.md"), *(page for page in Path("docs").glob("*.md") if page.stem != "api")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    return " ".join(re.findall(r"```python.*?```|`[^`\n]+`", text, re.DOTALL))


def names():
    code, found = shown(), {}
    words = set(re.findall(r"\w+", code))
    paths = [f"kerasmt.{name}" for name in kerasmt.__all__ if name in words]
    for module in MODULES.split():
        own = (name for name in getattr(kerasmt, module).__all__ if name in words)
        # Alone, a word such as `sample` may be another thing's name.
        paths += [f"kerasmt.{module}.{n}" for n in own if n[0].isupper() or f"{module}.{n}" in code]
    for module, name in re.findall(r"from (kerasmt[\w.]*) import (\w+)", code):
        paths.append(f"{module}.{name}")
    # `top_k` is shown as an option of `generate`, and so is no method's name.
    options = {name for name, *_ in arguments(kerasmt.LanguageModel.generate)}
    for path in sorted(set(paths)):
        found[path] = describe(value := pkgutil.resolve_name(path))
        for name in members(value) if inspect.isclass(value) else ():
            if name == "__init__" or (name[0] != "_" and name in words - options):
                found[f"{path}.{name}"] = describe(getattr(value, name))
    return found


def flags():
    """Each command's flags and positional arguments, and whether they are required."""
    return {
        name: {flag: p.required for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        for name, command in typer.main.get_command(app).commands.items()
    }


if __name__ == "__main__":
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in names().items())
    print('{"flags": ' + json.dumps(flags()) + ',\n"names": {\n' + ",\n".join(lines) + "\n}}")
