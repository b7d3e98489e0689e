"""Progress on standard error: a bar on a terminal, and plain lines elsewhere."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TaskID
from rich.text import Text

ProgressFn = Callable[[str, int, int], None]

# The longest that a log stays silent, in seconds.
_HEARTBEAT = 60.0
# The least time between lines about a phase that has already finished once.
_PAUSE = 10.0


@dataclass
class _Phase:
    """One pass through a phase. ``head_start`` is work that an earlier run had done."""

    name: str
    started: float
    updated: float
    head_start: int
    done: int
    total: int
    logged_tenths: int = 0
    is_open: bool = False
    """Whether the log's last line about it showed it unfinished."""

    @property
    def finished(self) -> bool:
        return self.done >= self.total

    @property
    def tenths(self) -> int:
        return 10 if self.finished else 10 * self.done // self.total

    def describe(self, now: float) -> str:
        """The share and the count done, the time taken, and the time left at the mean rate."""
        percent = 100 if self.finished else 100 * self.done // self.total
        counts = f"{percent:3}%  {self.done:,}/{self.total:,}"
        if self.finished:
            return f"{counts} in {_duration(self.updated - self.started)}"
        text = f"{counts} in {_duration(now - self.started)}"
        if self.done <= self.head_start:
            return text
        each = (self.updated - self.started) / (self.done - self.head_start)
        left = each * (self.total - self.done) - min(now - self.updated, each)
        return f"{text}, about {_duration(max(left, 1))} left"


def _advanced(phase: _Phase | None, name: str, done: int, total: int, now: float) -> _Phase:
    """The same pass moved on, or a new one if the count went back."""
    if phase is None or done < phase.done:
        return _Phase(name, now, now, done, done, total)
    if phase.finished and total > phase.total:
        phase.logged_tenths = 0
    if done > phase.done:
        phase.updated = now
    phase.done, phase.total = done, total
    return phase


def _duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    if days:
        return f"{days}d {hour:02}h"
    if hours:
        return f"{hours}h {minute:02}m"
    return f"{minute}m {second:02}s" if minute else f"{second}s"


@contextmanager
def progress_display(clock: Callable[[], float] = time.monotonic) -> Iterator[ProgressFn]:
    """Yield a function to call with the phase, the work done and the work in all.

    The total may be zero or may grow, and a phase may start again.
    """
    console = Console(stderr=True)
    with _bars(console, clock) if console.is_interactive else _lines(clock) as update:
        yield update


class _Description(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(task.fields["phase"].describe(task.get_time()), no_wrap=True)


@contextmanager
def _bars(console: Console, clock: Callable[[], float]) -> Iterator[ProgressFn]:
    phases: dict[str, _Phase] = {}
    tasks: dict[str, TaskID] = {}
    columns = ("{task.description}", BarColumn(bar_width=20), _Description())
    with Progress(*columns, console=console, get_time=clock, refresh_per_second=4) as bars:

        def update(name: str, done: int, total: int) -> None:
            phase = phases[name] = _advanced(phases.get(name), name, done, total, clock())
            if name in tasks:
                bars.update(tasks[name], completed=done, total=total, phase=phase)
            elif total:
                tasks[name] = bars.add_task(name, completed=done, total=total, phase=phase)

        yield update


class _Log:
    """Prints a line at each tenth of a phase, and whenever it has been silent too long."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._phases: dict[str, _Phase] = {}
        self._current: _Phase | None = None
        self._finished: set[str] = set()
        self._printed = clock()

    def update(self, name: str, done: int, total: int) -> None:
        with self._lock:
            now = self._clock()
            phase = _advanced(self._phases.get(name), name, done, total, now)
            self._current = self._phases[name] = phase
            closes = phase.finished and phase.is_open
            # A phase may come round thousands of times, each too brief to be worth ten lines.
            is_muted = name in self._finished and now - self._printed < _PAUSE
            is_muted |= now - phase.started < 1 and not phase.finished
            if total and (closes or (phase.tenths > phase.logged_tenths and not is_muted)):
                self._print(phase)
        self.beat()

    def beat(self) -> None:
        with self._lock:
            is_due = self._clock() - self._printed >= _HEARTBEAT
            if is_due and self._current and not self._current.finished:
                self._print(self._current)

    def _print(self, phase: _Phase) -> None:
        self._printed = self._clock()
        phase.logged_tenths = max(phase.logged_tenths, phase.tenths)
        phase.is_open = not phase.finished
        if phase.finished:
            self._finished.add(phase.name)
        # A log whose reader has gone is no reason to lose the run.
        with suppress(OSError):
            print(f"{phase.name:<11} {phase.describe(self._printed)}", file=sys.stderr, flush=True)


@contextmanager
def _lines(clock: Callable[[], float]) -> Iterator[ProgressFn]:
    log, stopped = _Log(clock), threading.Event()

    def keep_time() -> None:
        # One block of work may take hours, and call nothing until it ends.
        while not stopped.wait(_HEARTBEAT / 12):
            log.beat()

    thread = threading.Thread(target=keep_time, name="progress", daemon=True)
    thread.start()
    try:
        yield log.update
    finally:
        stopped.set()
        thread.join()
