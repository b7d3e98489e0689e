"""However a study is run, it gives the same bits. Adaptive NUTS would magnify any difference."""

import json
import os
import signal
import subprocess
import sys
import time

import distributed
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import jaxbayes as jb

CODE = """
import blackjax
import jax
import jax.numpy as jnp
import numpy as np

from likelihoods import student

def simulate(key, *, effect, design):
    return effect * np.loadtxt(design) + jax.random.normal(key, (4,))

def nuts(key, y):
    def log_density(mu):
        return student(y - mu) - mu[0] ** 2 / 50

    warmup = blackjax.window_adaptation(blackjax.nuts, log_density)
    (state, tuned), _ = warmup.run(key, jnp.zeros(1), 120)
    return {"draw": state.position[0], "step": tuned["step_size"]}

def median(seed, y):
    return {"draw": np.median(y) + np.random.default_rng(seed).normal()}
"""
CONFIG = """
study: study.py
replications: 700
inputs: {design: inputs/x.txt}
grid: {effect: [0.0, 0.5]}
methods: {nuts: {function: nuts}}
measures:
  bias: {kind: bias, of: draw, truth: effect}
  step: {kind: median, of: step}
"""
RIVAL = {"methods.median": {"function": "median", "traced": False}}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("nuts")
    (home / "inputs").mkdir()
    for name, text in {
        "study.py": CODE,
        "study.yaml": CONFIG,
        "inputs/x.txt": "1 1 2 0",
        "likelihoods.py": "from jax.numpy import log1p\nstudent = lambda x: -2 * log1p(x**2).sum()",
    }.items():
        (home / name).write_text(text)
    return home


@pytest.fixture(scope="module")
def expected(home):
    return jb.run_study(home / "study.yaml", home / "expected", overrides=RIVAL, devices=1)


def assert_same(folder, expected):
    """On the cells and methods that both have."""
    result = jb.load_study(folder)
    labels = ["effect", "method"]
    chosen = f"effect in [0, 0.5] and method in {list(result.config.methods)}"
    for tables, last in [
        ((result.replications(), expected.replications()), "replication"),
        ((result.summary, expected.summary), "measure"),
    ]:
        tables = (x.query(chosen).sort_values([*labels, last], ignore_index=True) for x in tables)
        assert_frame_equal(*tables, check_exact=True, check_like=True)


@pytest.mark.optimised
def test_two_devices_and_a_reordered_and_enlarged_grid(home, expected, tmp_path):
    assert expected.replications()["draw"].is_unique
    overrides = {"grid.effect": [0.5, 3, 0]}
    jb.run_study(home / "study.yaml", tmp_path, overrides=overrides, devices=2)
    assert_same(tmp_path, expected)


@pytest.mark.slow
def test_eight_devices(home, tmp_path, python):
    """Eight CPU devices stand in for accelerators. Each compiles the study, so none optimises."""
    config, one, eight = map(str, [home / "study.yaml", tmp_path / "one", tmp_path / "eight"])
    output = python(f"""
        import jax
        jax.config.update("jax_num_cpu_devices", 8)
        import jaxbayes as jb
        from jaxbayes.core import devices
        from jaxbayes.runner.execution.stages import Stage

        jb.run_study({config!r}, {one!r}, devices=1)
        used, run = set(), Stage.run
        def recording(self, *args):
            rows = run(self, *args)
            used.update(jax.tree.leaves(rows.values)[0].devices())
            return rows
        Stage.run = recording
        devices.worker_devices = lambda count: jax.devices("cpu")
        jb.run_study({config!r}, {eight!r})
        print(len(used))
    """)
    assert output.strip() == "8"
    assert_same(eight, jb.load_study(one))


@pytest.mark.optimised
def test_merged_shards(home, expected, tmp_path):
    for number in (1, 2):
        jb.run_study(home / "study.yaml", tmp_path / str(number), shard=f"{number}/2")
    assert jb.merge_shards([tmp_path / "2", tmp_path / "1"], tmp_path / "all").complete
    assert_same(tmp_path / "all", expected)


KILLER = """
import glob, os, random, signal, sys, threading

from jaxbayes.cli import main, progress
from jaxbayes.runner import run
from jaxbayes.runner.execution import local, schedule
from jaxbayes.runner.storage import store

# A chunk for each block, so that a short study has many moments of writing.
store.WAIT_SECONDS, local.JOBS_A_SECOND = (0, 0), 10**4
sys.argv = ["jaxbayes", "run", {config!r}, "--out", {out!r}, "--devices", "2"]

def attempt(number, trigger, delay):
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    timer = threading.Timer(delay, os.kill, (os.getpid(), number))
    original = getattr(*trigger)

    def arm():
        if timer.ident is None:
            timer.start()

    setattr(*trigger, lambda *arguments: (original(*arguments), arm()))
    # However quick the machine, the signal finds the run unfinished.
    run.session.Session.publish = lambda *arguments: (arm(), threading.Event().wait(60))
    main.main()

random.seed(0)
writing, starting = (store.Store, "_insert"), (store.Store, "save")
plan = [(signal.SIGKILL, random.choice([starting, writing, writing])) for _ in range(20)]
for number, trigger in [(signal.SIGTERM, writing), (signal.SIGINT, writing), *plan]:
    status = attempt(number, trigger, random.uniform(0, 0.04))
    print(status, len(glob.glob({out!r} + "/replications/cell-*")), flush=True)
"""


@pytest.mark.optimised
@pytest.mark.slow
def test_twenty_kills_at_random_moments(home, expected, tmp_path, python):
    out = tmp_path / "out"
    output = python(KILLER.format(config=str(home / "study.yaml"), out=str(out)))
    statuses, files = zip(*(map(int, line.split()) for line in output.splitlines()), strict=True)
    assert statuses == (1, 1, *[-signal.SIGKILL] * 20)
    assert sorted(files) == list(files)
    assert len(set(files)) > 2
    assert not json.loads((out / "run.json").read_text())["complete"]
    assert not pd.read_parquet(out / "replications").duplicated(["effect", "replication"]).any()
    jb.run_study(home / "study.yaml", out)
    assert_same(out, expected)
    assert (out / "summary.csv").read_text() == expected_csv(expected, "nuts")


def expected_csv(expected, method):
    header, *lines = expected.to_csv().splitlines(keepends=True)
    return header + "".join(line for line in lines if f",{method}," in line)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and two workers, each in an empty folder and on 127.0.0.1 alone."""
    processes = []

    def start(*arguments):
        folder = tmp_path / f"node{len(processes)}"
        folder.mkdir()
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        processes.append(subprocess.Popen(command, cwd=folder, env=environment))

    try:
        file = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", file)
        for _ in range(2):
            start("worker", "--scheduler-file", file, "--nthreads", "1", "--no-nanny")
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.optimised
def test_a_cluster_that_loses_a_worker_and_has_none_of_the_files(home, expected, cluster, tmp_path):
    address, workers = cluster
    hidden = home.with_name("hidden")
    killed_at = []

    def progress(phase, done, total):
        if home.exists():
            home.rename(hidden)
        if phase == "Running" and done > 100 and not killed_at:
            killed_at.append(done / total)
            workers[0].kill()

    out = tmp_path / "out"
    try:
        jb.run_study(home / "study.yaml", out, overrides=RIVAL, cluster=address, progress=progress)
    finally:
        hidden.rename(home)
    assert 0 < killed_at[0] < 1
    assert_same(out, expected)
