"""The entry point: the commands, and how the process ends."""

import io
import os
import signal
import sys
import threading
from typing import Any, NoReturn

import jax
import typer

from jaxbayes.cli import (
    designing,
    estimating,
    mixture,
    output,
    regression,
    results,
    running,
    select,
    shrink,
    starting,
    testing,
)
from jaxbayes.core.errors import InputError

_EXIT_SECONDS = 3

app = typer.Typer(
    help="Bayesian model comparison and simulation studies in JAX.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    regression,
    select,
    mixture,
    shrink,
    testing,
    estimating,
    designing,
    starting,
    running,
    results,
):
    app.add_typer(commands.app)


class _Stopped(BaseException):
    """A signal, raised so that a run stores what it has finished."""


def main() -> None:
    """Exit 0 on success, 2 on bad input and 1 on any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Each worker thread then computes what it calls, with no hand-over to another.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    handlers = {x: signal.signal(x, _stop) for x in (signal.SIGINT, signal.SIGTERM)}
    try:
        app(prog_name="jaxbayes")
    except (InputError, OSError) as error:
        output.say(" ".join([f"Error: {error}", *getattr(error, "__notes__", [])]))
        sys.exit(2 if isinstance(error, InputError) else 1)
    except _Stopped as stop:
        output.say(" ".join([f"Stopped by {stop}.", *getattr(stop, "__notes__", [])]))
        # A normal exit waits for compiled code, which may run for minutes.
        impatience = threading.Timer(_EXIT_SECONDS, os._exit, [1])
        impatience.daemon = True
        impatience.start()
        sys.exit(1)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _stop(number: int, frame: Any) -> NoReturn:
    # A second signal ends the process at once.
    signal.signal(number, signal.SIG_DFL)
    raise _Stopped(signal.Signals(number).name)
