"""A program that was written against a release keeps working."""

import json
import pkgutil
from pathlib import Path

import pytest

from tests.released import surface

RELEASES = {
    path.stem: json.loads(path.read_text()) for path in Path(__file__).parent.glob("*.json")
}
EVERY = pytest.mark.parametrize("release", RELEASES)

# Their default is now None, which gives the old one for every model that a release stored.
THE_MODELS_OWN = {"length_penalty"}
# The old default lost all but one sentence of a text. The changelog has the step to upgrade.
ON_PURPOSE = {"kerasmt.Translator.from_corpus changed the default of prose"}


def breaks(old, new):
    """The ways in which a call that suited the arguments `old` could fail or change with `new`."""
    now = {name: rest for name, *rest in new}
    for place, (name, kind, *default) in enumerate(old):
        if kind.startswith("VAR"):
            if kind not in [each[1] for each in new]:
                yield f"no longer takes *{name}"
        elif name not in now:
            yield f"lost {name}"
        elif kind != "KEYWORD_ONLY" and [each[:2] for each in new[place:][:1]] != [[name, kind]]:
            yield f"moved {name}"
        elif default and now[name][1:] != default and name not in THE_MODELS_OWN:
            yield f"changed the default of {name}"
    for name, kind, *default in new:
        if not (default or kind.startswith("VAR") or name in [each[0] for each in old]):
            yield f"now needs {name}"


def test_the_comparison_notices_each_kind_of_break():
    old = surface.arguments(lambda a, b=1, *, c=2, d=3: None)
    assert not list(breaks(old, surface.arguments(lambda a, b=1, e=0, *, d=3, c=2: None)))
    assert list(breaks(old, surface.arguments(lambda a, e, b=1, *, c=0: None))) == [
        "moved b",
        "changed the default of c",
        "lost d",
        "now needs e",
    ]


@EVERY
def test_every_name_imports_and_takes_its_arguments(release):
    found = []
    for path, old in RELEASES[release]["names"].items():
        value = pkgutil.resolve_name(path)
        if old is not None:
            found += [f"{path} {how}" for how in breaks(old, surface.arguments(value))]
    assert not set(found) - ON_PURPOSE


@EVERY
def test_every_command_takes_its_flags_and_needs_no_more(release):
    now = surface.flags()
    for command, old in RELEASES[release]["flags"].items():
        assert old.keys() <= now[command].keys(), command
        assert all(old.get(flag) for flag, needed in now[command].items() if needed), command
