"""The wide table's arithmetic, on jobs that move a made-up clock."""

import sys

import pytest

from benchmarks.features import installing
from benchmarks.features.table import Feature, Peer, Program, in_turns, rows


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def taking(self, *durations):
        rest = iter(durations)

        def job():
            self.now += next(rest)

        return job


def test_a_row_has_the_times_the_growth_and_the_speed_against_the_peer():
    clock = Clock()
    ours = {1: clock.taking(99, 0.5), 10: clock.taking(6)}  # the first run only warms up
    theirs = {1: clock.taking(99, 1), 10: clock.taking(2)}
    feature = Feature("Work", (1, 10), {"Ours": ours.get}, {"Theirs": Peer("Ours", theirs.get)})
    assert list(rows(feature, clock, rounds=1, seconds=1)) == [
        "| Work | Ours | 0.50 | 6.0 | 12 |  |",
        "|  | *Theirs* | 1.0 | 2.0 | 2.0 | 2.0, 0.33 |",
    ]


def test_a_slow_job_sits_out_the_later_rounds():
    clock = Clock()
    jobs = {"quick": clock.taking(1, 3, 2), "slow": clock.taking(5)}
    assert in_turns(jobs, clock, rounds=3, seconds=5) == {"quick": 2, "slow": 5}


def test_a_peer_that_cannot_be_installed_keeps_its_row(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(installing, "FOLDER", tmp_path / "file" / "peers")
    clock, peer = Clock(), Peer("Ours", lambda _: Program(installing.kenlm()))
    feature = Feature("Work", (1, 10), {"Ours": lambda n: clock.taking(n, n)}, {"KenLM": peer})
    assert list(rows(feature, clock, 1, 1))[1] == "|  | *KenLM* | missing | missing |  |  |"
    assert "KenLM is missing" in capsys.readouterr().err


def test_a_program_that_fails_is_not_timed():
    with pytest.raises(SystemExit, match="ZeroDivisionError"):
        Program(sys.executable, "-c", "1 / 0")()
