"""Cheaper compilation for the tests, most of which compile for far longer than they run.

XLA's older CPU code generator, with LLVM's optimiser off, compiles about five times as fast and
runs several times as slowly. Tests marked ``optimised`` keep the compiler that users get, as do
all tests under ``--optimised``. Child processes inherit the choice. JAX keeps a program as it was
first compiled, so tests that share a model should share the mark.
"""

import gc
import os
import subprocess
import sys

import jax
import pytest

# With xla_flags_reset, XLA reads the variable again for each compilation.
FLAGS = (
    "--xla_flags_reset=true --xla_cpu_use_fusion_emitters={} --xla_backend_optimization_level={}"
)
QUICK, OPTIMISED = FLAGS.format("false", 0), FLAGS.format("true", 3)


class Compiler:
    """Sets the flags for each test, ahead of its fixtures."""

    def __init__(self):
        self.given = os.environ.get("XLA_FLAGS", "")
        self.path = None
        self.use(OPTIMISED)

    def use(self, flags):
        os.environ["XLA_FLAGS"] = f"{flags} {self.given}".strip()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        # Otherwise a file's rounding would depend on which files its worker had run before.
        if item.path != self.path:
            self.path = item.path
            jax.clear_caches()
        self.use(OPTIMISED if item.get_closest_marker("optimised") else QUICK)


def xla_accepts(flags):
    """Ask in another process, because XLA aborts on a flag that its version lacks."""
    command = [sys.executable, "-c", "from jaxlib import xla_client; xla_client.CompileOptions()"]
    done = subprocess.run(command, env=os.environ | {"XLA_FLAGS": flags}, capture_output=True)
    return done.returncode == 0


def pytest_addoption(parser):
    parser.addoption("--optimised", action="store_true", help="compile as for users, in every test")


def pytest_configure(config):
    config.addinivalue_line("markers", "optimised: compile as for users, for accuracy or long runs")
    # Tracing makes millions of objects, which the default threshold would have scanned many times.
    gc.set_threshold(100_000)
    only_distributes = config.getoption("dist", "no") != "no" and not hasattr(config, "workerinput")
    if not (only_distributes or config.getoption("optimised")) and xla_accepts(QUICK):
        config.pluginmanager.register(Compiler())
