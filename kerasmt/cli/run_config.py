"""The options of `kerasmt train` as a TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import tomli_w
import typer

from kerasmt._support.options import check_choice

_SET = "set"


def _by_key(context: typer.Context) -> dict[str, Any]:
    """Each option under its flag's name."""
    found = {
        option.opts[0].lstrip("-").replace("-", "_"): option for option in context.command.params
    }
    return {key: option for key, option in found.items() if key != "config"}


def _read(context: typer.Context, path: Path | None) -> Path | None:
    """Make the file's values the defaults, so that a flag overrides them."""
    if path is None:
        return None
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from error
    options, context.default_map = _by_key(context), {}
    for written, value in given.items():
        key = written.lower().replace("-", "_")
        check_choice(f"option in {path},", key, options)
        if key == _SET and isinstance(value, dict):
            context.meta[_SET] = [f"{name}={setting}" for name, setting in value.items()]
        elif key == _SET:
            context.meta[_SET] = value if isinstance(value, list) else [value]
        else:
            takes_list = options[key].multiple or options[key].nargs > 1
            is_misplaced = isinstance(value, bool) and not options[key].is_flag
            if (
                is_misplaced
                or isinstance(value, dict)
                or (isinstance(value, list) and not takes_list)
            ):
                raise ValueError(
                    f"{path}: {written} takes one text or number, not {value!r}. "
                    "Options of the model go under [set]."
                )
            values = [str(each) for each in (value if isinstance(value, list) else [value])]
            context.default_map[options[key].name] = values if takes_list else values[0]
    return path


Config = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        is_eager=True,
        callback=_read,
        help="Any of these options, as TOML. Flags override it.",
    ),
]


def configured_assignments(context: typer.Context) -> list[str]:
    return list(map(str, context.meta.get(_SET, [])))


def as_toml(context: typer.Context, model_options: dict[str, Any], **settled: Any) -> str:
    """What `--config` needs to repeat this call."""

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return str(value) if isinstance(value, Path) else "none" if value is None else value

    given = {key: context.params[option.name] for key, option in _by_key(context).items()} | settled
    values = {
        key: plain(value)
        for key, value in given.items()
        if value is not False and value not in (None, (), [])
    }
    return tomli_w.dumps(
        values | {_SET: {name: plain(value) for name, value in model_options.items()}}
    )
