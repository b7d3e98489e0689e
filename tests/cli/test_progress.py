import time
from types import SimpleNamespace

import pytest

from jaxbayes.cli import progress


@pytest.fixture
def log(capsys, monkeypatch):
    """Play events of (time, phase, done, total), and return the lines printed."""
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)

    def play(events):
        clock = SimpleNamespace(now=0)
        with progress.progress_display(lambda: clock.now) as update:
            for clock.now, *event in events:
                update(*event)
        out, err = capsys.readouterr()
        assert not out
        return err.splitlines()

    return play


def test_a_log_has_a_plain_line_for_each_tenth(log):
    lines = log((done / 50, "Running", done, 1000) for done in range(1001))
    assert len(lines) == 10
    assert lines[2] == "Running      30%  300/1,000 in 6s, about 14s left"
    assert lines[-1] == "Running     100%  1,000/1,000 in 20s"


def test_a_long_run_has_a_line_a_minute(log):
    week = 7 * 24 * 3600
    lines = log((second, "Running", second, week) for second in range(3601))
    assert len(lines) == 60
    assert lines[-1].endswith("3,600/604,800 in 1h 00m, about 6d 23h left")


def test_work_from_an_earlier_run_does_not_flatter_the_rate(log):
    assert log([(0, "Running", 80, 100), (10, "Running", 90, 100)])[-1].endswith("about 10s left")


def test_an_empty_phase_prints_nothing(log):
    assert log([(0, "Compiling", 0, 0), (100, "Compiling", 0, 0)]) == []


def test_a_total_may_grow(log):
    lines = log([(0, "Running", 0, 5), (20, "Running", 5, 5), (40, "Running", 10, 20)])
    assert lines[-1] == "Running      50%  10/20 in 40s, about 40s left"


def test_a_phase_that_keeps_starting_again_does_not_flood(log):
    rounds = [(i / 100, "Compiling", done, 3) for i in range(500) for done in range(4)]
    lines = log([*rounds, (6, "Compiling", 0, 2), (26, "Compiling", 1, 2), (27, "Compiling", 2, 2)])
    assert len(lines) == 3
    assert lines[-2].endswith("1/2 in 20s, about 20s left")


def test_a_log_goes_on_while_one_block_takes_long(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_HEARTBEAT", 0.01)
    with progress.progress_display() as update:
        update("Running", 0, 4)
        deadline = time.monotonic() + 30
        while "0/4" not in capsys.readouterr().err:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_terminal_gets_a_bar_with_the_time_left(log, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    events = [(0, "Checking", 0, 0), (0, "Running", 0, 2), (1, "Running", 2, 2)]
    shown = "".join(log([*events, (10, "Running", 0, 8), (40, "Running", 2, 8)]))
    assert "━" in shown
    assert "2/8 in 30s, about 1m 30s left" in shown
    assert "Checking" not in shown
