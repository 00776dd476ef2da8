"""Runs the examples and the notebooks at a reduced size."""

import dataclasses

import kerasmt
from kerasmt.tasks.task import Task

_whole_fit = Task.fit


def short_fit(self, *arguments, **options):
    self.run_eagerly = self.trainer.devices.replicas == 1  # spares a trace
    brief = {
        "epochs": 1,
        "minutes": None,
        "steps_per_epoch": 1,
        "validation_steps": 1,
        "verbose": 0,
    }
    return _whole_fit(self, *arguments, **options | brief)


def reduce_everything():
    """For a notebook's own process. A few generated pairs stand in for the download."""
    Task.fit = short_fit
    data = kerasmt.datasets.phrasebook()
    few = dataclasses.replace(data, validation=data.validation.sample(6), test=data.test.sample(6))
    kerasmt.datasets.tatoeba = lambda *languages: few
