"""`target_se` and `solve`."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.stats import norm

import jaxbayes as jb
from jaxbayes.runner import roots

TARGET = "replications: 20000\ngrid: {n: [1, 4, 400], effect: 0.0}\ntarget_se: 0.01\n"


def test_a_cell_stops_once_it_is_precise_enough(study, tmp_path, analysed):
    path = study(TARGET)
    result = jb.run_study(path, tmp_path / "out")
    assert (result.summary["se"] <= 0.01).all()
    assert_allclose(result.summary["used"], [10_000, 2500, 100], rtol=0.2)
    assert sum(analysed) == len(result.replications()) == result.summary["used"].sum()
    assert result.complete
    assert_frame_equal(jb.report_study(result.folder).summary, result.summary)

    capped = jb.run_study(path, tmp_path / "grown", overrides={"replications": 3333})
    assert capped.summary["used"].iloc[0] == 3333
    jb.run_study(path, tmp_path / "grown", overrides={"target_se": 0.008})
    assert_frame_equal(jb.run_study(path, tmp_path / "grown").summary, result.summary)

    shards = [jb.run_study(path, tmp_path / f"{i}", shard=f"{i}/2").folder for i in (1, 2)]
    merged = jb.merge_shards(shards, tmp_path / "merged")
    assert merged.complete
    assert_frame_equal(merged.summary, result.summary)


def test_an_event_not_yet_seen_does_not_stop_a_cell(run):
    measures = "measures: {rare: {kind: rate, of: mean, above: 3.3, target_se: 1e-4}}"
    row = run("replications: 1e6\ngrid: {n: 1, effect: 0.0}\n" + measures).summary.iloc[0]
    assert row["se"] <= 1e-4
    assert abs(row["value"] - norm.sf(3.3)) < 4e-4
    assert row["used"] > 20_000


POWER = """
import jax

def simulate(key, *, effect, n):
    return effect * n**0.5 + jax.random.normal(key)

def analyse(key, z):
    return {"z": z}
"""
POWER_CONFIG = """
replications: 20000
grid: {n: [4, 200], effect: [0.001, 0.5]}
measures: {power: {kind: rate, of: z, above: 1.6448536}}
"""


def test_solve_finds_a_sample_size_and_an_effect(study, tmp_path, analysed):
    path, needed = study(POWER_CONFIG, POWER), norm.ppf(0.95) + norm.ppf(0.8)
    options = {"measure": "power", "goal": 0.8}
    hopeless, row = jb.solve_study(path, tmp_path / "n", factor="n", **options).to_dict("records")
    assert "does not cross" in hopeless["note"]
    assert abs(row["value"] - (needed / 0.5) ** 2) < 4 * row["se"] < 1.2
    assert row["n"] == math.ceil(row["value"])
    tables = []
    for _ in range(2):
        analysed.clear()
        tables.append(
            jb.solve_study(path, tmp_path / "e", factor="effect", between=(0, 3), **options)
        )
    assert not analysed
    assert_frame_equal(*tables)
    assert (abs(tables[0]["value"] - needed / np.sqrt([4, 200])) < 4 * tables[0]["se"]).all()
    assert (tables[0]["se"] < 0.01 * tables[0]["value"]).all()


def test_whole_levels_give_a_bracket_and_no_made_up_fraction(study, tmp_path):
    path = study(POWER_CONFIG.replace("[4, 200]", "30").replace("0.001, 0.5", "0, 1"), POWER)
    options = {"factor": "effect", "measure": "power", "goal": 0.8}
    row = jb.solve_study(path, tmp_path / "a", **options).iloc[0]
    assert (row["effect"], math.isnan(row["se"]), "floats" in row["note"]) == (1, True, True)
    row = jb.solve_study(path, tmp_path / "a", between=(0.0, 1.0), **options).iloc[0]
    assert abs(row["value"] - (norm.ppf(0.95) + norm.ppf(0.8)) / 30**0.5) < 4 * row["se"]
    with pytest.raises(jb.InputError, match="its own design"):
        jb.solve_study(path, jb.run_study(path, tmp_path / "b").folder, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factor": "m"}, "Unknown factor 'm'"),
        ({"measure": "powr"}, "Did you mean 'power'"),
        ({"between": (5, 5)}, "--between"),
    ],
)
def test_mistakes_in_solve_show_before_any_work(study, tmp_path, options, message):
    options = {"factor": "n", "measure": "power", "goal": 0.8} | options
    with pytest.raises(jb.InputError, match=message):
        jb.solve_study(study(POWER_CONFIG, POWER), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("shared_noise", [False, True])
@pytest.mark.parametrize(("low", "high"), [(2, 5000), (2.0, 5000.0)])
@pytest.mark.parametrize(("effect", "sign"), [(0.1, 1), (0.6, -1)])
def test_the_error_of_a_solution_matches_its_spread(low, high, effect, sign, shared_noise):
    rng, scores = np.random.default_rng(0), []
    exact = ((1.645 + norm.ppf(0.8)) / effect) ** 2
    for _ in range(500):
        search, noise = roots.search(low, high), rng.normal()
        level = next(search)
        try:
            while True:
                power = 0.5 * math.erfc((1.645 - effect * level**0.5) / 2**0.5)
                se = math.sqrt(power * (1 - power) / 2000)
                gap = power + se * (noise if shared_noise else rng.normal()) - 0.8
                level = search.send((sign * gap, se))
        except StopIteration as stop:
            root = stop.value
        if root.problem:
            assert root.value == math.ceil(exact)
        else:
            scores.append((root.value - exact) / root.se)
    assert 0.91 < np.mean(np.abs(scores) < 1.96) < 0.99
