"""Runs the examples and the notebooks at a reduced size."""

from kerasmt.tasks.task import Task

_whole_fit = Task.fit


def short_fit(self, *arguments, **options):
    brief = {"epochs": 1, "minutes": None, "steps_per_epoch": 2, "verbose": 0}
    return _whole_fit(self, *arguments, **options | brief)
