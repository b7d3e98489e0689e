"""Allocation against the book's steps written out, and the safety of a live trial's file."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.methods import trials
from jaxbayes.methods.trials import balancing, compositions

RNG = np.random.default_rng(0)
PATIENTS = {"age": RNG.integers(3, size=40), "sex": RNG.integers(2, size=40)}
LEVELS = {"age": [0, 1, 2], "sex": [0, 1]}


def distance(x, y):
    logs = np.log(x / np.sum(x)) - np.log(y / np.sum(y))
    return np.sqrt(((logs - logs[:, None]) ** 2).sum() / (2 * len(logs)))


def imbalance(arms):
    arms, parts = np.array(arms), []
    for name, levels in LEVELS.items():
        seen = PATIENTS[name][: len(arms)]
        parts.append(
            [np.bincount(seen[arms == x], minlength=len(levels)) + 1 / len(levels) for x in (0, 1)]
        )
    sizes = np.bincount(arms, minlength=2) + 0.5
    return np.mean([distance(*pair) for pair in [*parts, (sizes, sizes[::-1])]])


@pytest.mark.parametrize("eps", [0, 0.1])
def test_each_patient_goes_where_the_perturbed_distance_is_less(eps):
    found, arms = trials.allocate(PATIENTS, eps=eps, seed=3), []
    for number in range(40):
        u = balancing.uniforms_for(3, number)
        noise = [distance(*(np.array([x, 1 - x]) for x in u[[arm, arm + 2]])) for arm in (0, 1)]
        scores = [(1 - eps) * imbalance([*arms, arm]) + eps * noise[arm] for arm in (0, 1)]
        arms.append(int(u[4] < 0.5) if np.isclose(*scores, rtol=1e-11) else np.argmin(scores))
    assert found.arm.tolist() == arms
    assert found.imbalance == pytest.approx(imbalance(arms))


def test_full_randomness_is_a_fair_coin_and_little_gives_balance():
    found = trials.allocation_study(PATIENTS, [0.01, 1], num_orders=8, num_runs=400)
    coins = np.quantile([imbalance(x) for x in RNG.integers(2, size=(1000, 40))], 0.5)
    assert found.imbalance_50[1] == pytest.approx(coins, rel=0.06)
    assert found.yule_95[1] == pytest.approx(1.645 * 2 / 20, abs=0.012)
    assert found.imbalance_95[0] < found.imbalance_50[1]
    arms = RNG.integers(2, size=(50, 2))
    odds = stats.contingency.odds_ratio(
        stats.contingency.crosstab(*arms.T).count, kind="sample"
    ).statistic
    assert balancing.yule(arms)[0] == pytest.approx((odds - 1) / (odds + 1))


def test_log_ratio_geometry():
    x, y, z = RNG.dirichlet(np.ones(4), 3)
    found = compositions.aitchison_distance
    equal = [found(x, y), found(x * z, y * z), found(x**3, y**3) / 3, found(x[::-1], y[::-1])]
    np.testing.assert_allclose(
        [*equal, np.linalg.norm(compositions.ilr(x) - compositions.ilr(y))], distance(x, y)
    )
    assert found([0.2, 0.8], [7, 3]) == pytest.approx(
        np.diff(special.logit([0.2, 0.7]))[0] / 2**0.5
    )
    np.testing.assert_allclose(compositions.alr(x), np.log(x[:-1] / x[-1]))


def test_a_predicted_total_solves_the_kriging_equations():
    y, X = RNG.normal(size=5), np.column_stack([np.ones(9), RNG.normal(size=9)])
    assert compositions.predict_total(X[:, :1], np.eye(9), y).value == pytest.approx(9 * y.mean())
    V, q = 0.6 ** abs(np.arange(9) - np.arange(9)[:, None]), RNG.random(9)
    system = np.block([[V[:5, :5], X[:5]], [X[:5].T, np.zeros((2, 2))]])
    weights = np.linalg.solve(system, np.append(V[:5] @ q, q @ X))[:5]
    errors = np.pad(weights, (0, 4)) - q
    np.testing.assert_allclose(
        compositions.predict_total(X, V, y, q), [weights @ y, errors @ V @ errors]
    )


def levels_of(number):
    return {name: values[number] for name, values in PATIENTS.items()}


@pytest.fixture
def trial(tmp_path):
    trials.start_trial(tmp_path / "trial.json", LEVELS, seed=3)
    return tmp_path / "trial.json"


def test_live_enrolment_is_the_lists_allocation_and_never_reassigns(trial):
    arms = [trials.enrol(trial, f"p{i}", levels_of(i)).arm for i in range(40)]
    assert arms == ["AB"[x] for x in trials.allocate(PATIENTS, seed=3).arm]
    before = trial.read_bytes()
    assert trials.enrol(trial, " P7 ", levels_of(7)) == (arms[7], 8, False)
    for call, message in [
        (
            lambda: trials.enrol(trial, "p7", levels_of(7) | {"sex": 1 - PATIENTS["sex"][7]}),
            "enrolled already",
        ),
        (lambda: trials.enrol(trial, "new", {"age": 5, "sex": 0}), "5 is not a level of 'age'"),
        (lambda: trials.enrol(trial, "new", {"age": 1}), "one level for each factor"),
        (lambda: trials.start_trial(trial, LEVELS), "is left as it is"),
    ]:
        with pytest.raises(jb.InputError, match=message):
            call()
    assert trial.read_bytes() == before
    assert trial.stat().st_mode & 0o077 == 0
    trial.write_bytes(before[:-40])
    with pytest.raises(jb.InputError, match="damaged"):
        trials.enrol(trial, "new", levels_of(0))


def test_a_crash_at_any_step_of_saving_loses_nobody(trial, python):
    first = trials.enrol(trial, "first", levels_of(0))
    output = python(f"""
        import os
        from pathlib import Path
        from jaxbayes.methods import trials

        def die(*arguments, **options):
            os._exit(1)

        def half(path, text, **options):
            path.write_bytes(text[:50].encode())
            die()

        steps = [(Path, "write_text", half), (os, "fsync", die), (Path, "replace", die)]
        for step in [*steps, (trials.enrolment.disk, "sync_folder", die)]:
            if not os.fork():
                setattr(*step)
                trials.enrol({str(trial)!r}, "second", {{"age": 1, "sex": 1}})
            print(os.wait()[1] > 0, len(trials.read_trial({str(trial)!r}).patients), flush=True)
    """)
    assert output.split() == ["True", "1"] * 3 + ["True", "2"]
    assert not trials.enrol(trial, "second", {"age": 1, "sex": 1}).is_new
    assert trials.read_trial(trial).patients[0].arm == first.arm


def test_clinics_that_enrol_at_once_all_keep_their_answers(trial):
    (link := trial.with_name("link.json")).symlink_to(trial)
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(
                lambda i: trials.enrol([trial, link][i % 2], i // 2, levels_of(i // 2)), range(16)
            )
        )
    stored = {x.id: x.arm for x in trials.read_trial(trial).patients}
    assert [x.arm for x in found] == [stored[str(i // 2)] for i in range(16)]
    assert sum(x.is_new for x in found) == len(stored) == 8


def test_the_default_seed_is_secret(tmp_path):
    for name in "ab":
        trials.start_trial(tmp_path / name, LEVELS)
    assert trials.read_trial(tmp_path / "a").seed != trials.read_trial(tmp_path / "b").seed
