from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jaxbayes as jb
from jaxbayes.runner import columns
from jaxbayes.runner.config import Config
from jaxbayes.runner.measures import order, summary
from jaxbayes.runner.measures.tally import Window


def in_memory(outputs):
    table = pa.table(columns.flattened({name: np.asarray(x) for name, x in outputs.items()}))
    floats = {name: np.asarray(table[name], float) for name in table.column_names}

    def windows(names, size):
        for first in range(0, len(table), size):
            part = {name: x[first : first + size] for name, x in floats.items()}
            yield Window(part, np.ones(min(size, len(table) - first), bool), {})

    return SimpleNamespace(schema=table.schema, windows=windows)


def measured(measure, a, b=None):
    """The rows for method `a`."""
    values = {"study": "", "replications": 1, "methods": {"a": {}, "b": {}}}
    config = Config.model_validate(values | {"measures": {"m": measure}})
    stored = {"a": in_memory(a)} | ({"b": in_memory(b)} if b else {})
    rows = summary.Summariser(config, None).cell({}, stored)
    return pd.DataFrame([row for row in rows if row["method"] == "a"])


def estimates(shape, seed=0):
    """Two correlated, skewed estimators of 4, with standard errors."""
    rng = np.random.default_rng(seed)
    x, se = rng.gamma(4, size=shape), rng.uniform(1, 2.5, shape)
    a = {"x": x, "se": se, "lo": x - 2 * se, "hi": x + 2 * se}
    y = 0.7 * x + 1 + rng.normal(size=shape)
    return a, {"x": y, "se": se, "lo": y - se, "hi": y + se}


def test_values_and_errors_are_those_of_morris_white_and_crowther():
    n = 70_000
    a, _ = estimates(n)
    x, variances = a["x"], a["se"] ** 2
    mse, cover = np.mean((x - 3.9) ** 2), np.mean((a["lo"] <= 3.9) & (a["hi"] >= 3.9))
    wald, power, model_se = (
        np.mean(abs(x - 3.9) <= 1.6448536 * a["se"]),
        np.mean(x > 5),
        variances.mean() ** 0.5,
    )
    for measure, value, se in [
        ({"kind": "bias", "of": "x", "truth": 3.9}, x.mean() - 3.9, x.std(ddof=1) / n**0.5),
        (
            {"kind": "mse", "of": "x", "truth": 3.9},
            mse,
            np.sqrt(np.sum(((x - 3.9) ** 2 - mse) ** 2) / (n * (n - 1))),
        ),
        (
            {"kind": "model_se", "se": "se"},
            model_se,
            np.sqrt(variances.var(ddof=1) / (4 * n * model_se**2)),
        ),
        (
            {"kind": "coverage", "lower": "lo", "upper": "hi", "truth": 3.9},
            cover,
            np.sqrt(cover * (1 - cover) / n),
        ),
        (
            {"kind": "coverage", "of": "x", "se": "se", "level": 0.9, "truth": 3.9},
            wald,
            np.sqrt(wald * (1 - wald) / n),
        ),
        ({"kind": "rate", "of": "x", "above": 5}, power, np.sqrt(power * (1 - power) / n)),
    ]:
        assert_allclose(measured(measure, a)[["value", "se"]].iloc[0], [value, se], rtol=1e-9)


def test_the_empirical_se_has_the_textbook_error_for_normal_estimates():
    x = np.random.default_rng(1).normal(size=200_000)
    row = measured({"kind": "empirical_se", "of": "x"}, {"x": x}).iloc[0]
    assert_allclose(row["value"], x.std(ddof=1), rtol=1e-12)
    assert_allclose(row["se"], x.std(ddof=1) / np.sqrt(2 * (len(x) - 1)), rtol=0.01)


def squared(x):
    return np.mean((x - 4) ** 2, axis=0)


def covered(x):
    return np.mean((x["lo"] <= 4) & (x["hi"] >= 4), axis=0)


@pytest.mark.parametrize(
    ("measure", "oracle"),
    [
        ({"kind": "mean"}, lambda a, b: a["x"].mean(0)),
        ({"kind": "sd"}, lambda a, b: a["x"].std(0, ddof=1)),
        ({"kind": "median"}, lambda a, b: np.median(a["x"], 0)),
        ({"kind": "quantile", "q": 0.9}, lambda a, b: np.quantile(a["x"], 0.9, 0)),
        ({"kind": "rmse", "truth": 4}, lambda a, b: squared(a["x"]) ** 0.5),
        ({"kind": "mae", "truth": 4}, lambda a, b: abs(a["x"] - 4).mean(0)),
        ({"kind": "rate", "above": 2, "below": 5}, lambda a, b: (abs(a["x"] - 3.5) < 1.5).mean(0)),
        (
            {"kind": "width", "of": None, "lower": "lo", "upper": "hi"},
            lambda a, b: 4 * a["se"].mean(0),
        ),
        (
            {"kind": "se_ratio", "se": "se"},
            lambda a, b: ((a["se"] ** 2).mean(0) / a["x"].var(0, ddof=1)) ** 0.5,
        ),
        (
            {"kind": "mse", "truth": 4, "versus": "b"},
            lambda a, b: squared(a["x"]) - squared(b["x"]),
        ),
        ({"kind": "sd", "versus": "b"}, lambda a, b: a["x"].std(0, ddof=1) - b["x"].std(0, ddof=1)),
        (
            {
                "kind": "coverage",
                "of": None,
                "lower": "lo",
                "upper": "hi",
                "truth": 4,
                "versus": "b",
            },
            lambda a, b: covered(a) - covered(b),
        ),
        (
            {"kind": "relative_efficiency", "versus": "b"},
            lambda a, b: b["x"].var(0) / a["x"].var(0),
        ),
        (
            {"kind": "relative_efficiency", "truth": 4, "versus": "b"},
            lambda a, b: squared(b["x"]) / squared(a["x"]),
        ),
    ],
)
def test_errors_match_the_spread_for_skewed_outputs(measure, oracle):
    """Each element of the vector is an independent study of 600 replications."""
    a, b = estimates((600, 1000))
    rows = measured({"of": "x"} | measure, a, b)
    assert_allclose(rows["value"], oracle(a, b), rtol=1e-9, atol=1e-12)
    # The spread of 1,000 values is itself uncertain by 2.2 %.
    assert_allclose(np.sqrt((rows["se"] ** 2).mean()), rows["value"].std(), rtol=0.09)


def test_pooling_averages_the_present_elements_of_each_replication_first():
    x = np.array([[1, 3, np.nan], [2, 2, 8], [np.nan, 1, 1], [9, 9, 9], [0, 0, 0]])
    present = np.array([[1, 1, 0], [1, 1, 1], [1, 1, 1], [0, 0, 0], [1, 0, 0]], bool)
    measure = {"kind": "mean", "of": "x", "among": "present", "pool": True}
    (row,) = measured(measure, {"x": x, "present": present}).to_dict("records")
    assert (row["measure"], row["used"], row["failed"]) == ("m", 3, 1)
    assert_allclose([row["value"], row["se"]], [2, 2 / np.sqrt(3)])


def test_a_pair_counts_only_where_both_methods_succeeded():
    a = {"x": [1.0, np.nan, 3, 4], "reliable": [True, True, False, True]}
    b = {"x": [0.0, 0, 0, np.inf], "reliable": [False, False, True, True]}
    row = measured({"kind": "mean", "of": "x", "versus": "b"}, a, b).iloc[0]
    assert list(row[["value", "used", "unreliable", "failed"]]) == [2, 2, 2, 2]


def test_an_infinite_bound_is_an_answer_and_nan_is_a_failure():
    a = {"lo": [-np.inf, 1, np.nan, -1], "hi": [np.inf, 2, 1, np.inf]}
    row = measured({"kind": "coverage", "lower": "lo", "upper": "hi", "truth": 0}, a).iloc[0]
    assert (row["value"], row["failed"]) == (2 / 3, 1)
    row = measured({"kind": "rate", "of": "lo", "below": 0}, a).iloc[0]
    assert (row["value"], row["failed"]) == (2 / 3, 1)
    assert measured({"kind": "rate", "of": "hi", "equals": 2}, a)["value"].item() == 0.25
    assert (
        measured({"kind": "rate", "of": "lo", "below": -2, "above": 0}, a)["value"].item() == 2 / 3
    )
    assert measured({"kind": "median", "of": "lo"}, a)["value"].item() == -1
    assert measured({"kind": "mean", "of": "lo"}, a)["failed"].item() == 2


@pytest.mark.parametrize("kind", ["mean", "sd", "median"])
def test_degenerate_outputs(kind):
    def row(values):
        return measured({"kind": kind, "of": "x"}, {"x": values}).iloc[0]

    assert row([0.1] * 7)["se"] == 0
    assert np.isnan(row([1.0])["se"])
    assert row([np.nan, np.nan])["failed"] == 2
    assert np.isnan(row([np.nan, np.nan])["value"])


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-60), (0, 1e60)])
def test_offsets_and_units_cost_no_digits(offset, scale):
    x = np.concatenate([np.full(40_000, np.nan), estimates(50_000)[0]["x"]])
    plain, moved = (measured({"kind": "sd", "of": "x"}, {"x": y}) for y in (x, offset + scale * x))
    assert_allclose(moved[["value", "se"]] / scale, plain[["value", "se"]], rtol=1e-6)


def test_quantiles_of_more_than_memory_holds_are_exact(monkeypatch):
    rng = np.random.default_rng(2)
    x = np.column_stack(
        [rng.standard_cauchy(5000), rng.integers(-2, 3, 5000), np.full(5000, np.nan)]
    )
    x[::7, 0] = np.nan
    measure = {"kind": "quantile", "of": "x", "q": 0.3}
    held = measured(measure, {"x": x})
    monkeypatch.setattr(order, "MAX_HELD", 10)
    streamed = measured(measure, {"x": x})
    assert_array_equal(streamed[["value", "se"]], held[["value", "se"]])
    assert_allclose(streamed["value"][:2], np.nanquantile(x[:, :2], 0.3, axis=0))


def test_a_rate_of_something_that_is_no_flag_is_refused():
    with pytest.raises(jb.InputError, match="true or false"):
        measured({"kind": "rate", "of": "p"}, {"p": [0.0, 0.3]})


def test_vectors_of_different_lengths_are_named():
    with pytest.raises(jb.InputError, match=r"measures\.m: .*of has 2, truth has 3"):
        measured({"kind": "bias", "of": "x", "truth": "t"}, {"x": [[1, 2]], "t": [[1, 2, 3]]})
