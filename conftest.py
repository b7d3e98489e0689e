"""Cheaper compilation for the tests, most of which compile for far longer than they run.

With LLVM's optimiser off, XLA compiles nearly three times as fast and runs several times as slowly.
Tests marked ``long_run`` have its lowest level.
Tests marked ``optimised`` keep the compiler that users get, as do all tests under ``--optimised``.
Child processes inherit the choice. JAX keeps a program as it was first compiled, so tests that
share a model should share the mark.

The workers and their children share a compilation cache, which lasts for one run. Its keys include
the flags, so a hit is the program that the test would have compiled itself.
"""

import gc
import os
import subprocess
import sys
import tempfile

import jax
import pytest

# With xla_flags_reset, XLA reads the variable again for each compilation. A flag that is left out
# keeps its last value. Splitting a program lets idle cores compile it, at more cost in all.
FLAGS = (
    "--xla_flags_reset=true --xla_backend_optimization_level={} "
    "--xla_cpu_parallel_codegen_split_count={}"
)
QUICK = FLAGS.format(0, 1)
MARKS = {"optimised": FLAGS.format(3, 32), "long_run": FLAGS.format(1, 1)}


class Compiler:
    """Sets the flags for each test, ahead of its fixtures."""

    def __init__(self):
        self.given = os.environ.get("XLA_FLAGS", "")
        self.path = None
        self.use(QUICK)

    def use(self, flags):
        os.environ["XLA_FLAGS"] = f"{flags} {self.given}".strip()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        # Otherwise a file's rounding would depend on which files its worker had run before.
        if item.path != self.path:
            self.path = item.path
            jax.clear_caches()
        self.use(next((MARKS[x.name] for x in item.iter_markers() if x.name in MARKS), QUICK))


def xla_accepts(flags):
    """Ask in another process, because XLA aborts on a flag that its version lacks."""
    command = [sys.executable, "-c", "from jaxlib import xla_client; xla_client.CompileOptions()"]
    done = subprocess.run(command, env=os.environ | {"XLA_FLAGS": flags}, capture_output=True)
    return done.returncode == 0


def share_compilations(config):
    folder = tempfile.TemporaryDirectory(prefix="jaxbayes-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    for name, value in [
        ("jax_compilation_cache_dir", folder.name),
        ("jax_persistent_cache_min_compile_time_secs", 0),
    ]:
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


def pytest_addoption(parser):
    parser.addoption("--optimised", action="store_true", help="compile as for users, in every test")


def pytest_configure(config):
    config.addinivalue_line("markers", "optimised: compile as for users, where rounding matters")
    config.addinivalue_line("markers", "slow: left to `make test-slow`")
    config.addinivalue_line("markers", "long_run: optimise, because running outweighs compiling")
    # Tracing makes millions of objects, which the default threshold would have scanned many times.
    gc.set_threshold(100_000)
    # Workers and their children share any GPU, of which the first would otherwise take most.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    is_worker = hasattr(config, "workerinput")
    if not is_worker:
        share_compilations(config)
    only_distributes = config.getoption("dist", "no") != "no" and not is_worker
    if only_distributes:
        # xdist would leave the files with the fewest tests to the end, and some are the slowest.
        config.option.loadscopereorder = False
    if only_distributes and not config.getoption("optimised"):
        # Every core already has a worker, so thread pools in XLA and BLAS only add waiting.
        for name in ("PJRT_NPROC", "OPENBLAS_NUM_THREADS"):
            os.environ.setdefault(name, "1")
    if not (only_distributes or config.getoption("optimised")) and xla_accepts(QUICK):
        config.pluginmanager.register(Compiler())


def pytest_collection_modifyitems(items):
    # Short files come last, so that the workers finish together.
    items.sort(key=lambda item: {"kernels": 1, "data": 2}.get(item.path.parent.name, 0))


def pytest_collection_finish():
    # The imports live to the end, so later collections of garbage need not scan them.
    gc.freeze()
