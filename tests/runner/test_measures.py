import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jaxbayes.runner import measures, verdicts
from jaxbayes.runner.config import Config, Measure


def summarise(kind, values):
    return next(measures.summarise({"m": Measure(kind=kind, of="x")}, {"x": np.asarray(values)}))


@pytest.mark.parametrize(
    ("kind", "exact"), [("mean", 4.0), ("sd", 2.0), ("median", 3.672060748850897)]
)
def test_errors_match_the_spread_for_skewed_outputs(kind, exact):
    samples = np.random.default_rng(0).gamma(4, size=(2000, 400))
    rows = pd.DataFrame([summarise(kind, sample) for sample in samples])
    assert_allclose(rows["value"].mean(), exact, atol=0.012)
    assert_allclose(np.sqrt((rows["se"] ** 2).mean()), rows["value"].std(), rtol=0.07)


@pytest.mark.parametrize("kind", ["mean", "sd", "median"])
def test_degenerate_outputs(kind):
    assert summarise(kind, [2, 2, 2])["se"] == 0
    assert np.isnan(summarise(kind, [1.0])["se"])
    assert summarise(kind, [np.nan, np.inf])["failed"] == 2


def verdict(ours, our_se, others=0, **entry):
    entries = [{"measure": "m", "value": "1.00"} | entry]
    entries += [{"measure": f"other{i}", "value": "0"} for i in range(others)]
    config = Config.model_validate({"study": "", "replications": 1, "published": entries})
    rows = [{"measure": e["measure"], "value": ours, "se": our_se, "used": 10_000} for e in entries]
    return verdicts.judge(config, pd.DataFrame(rows))["verdict"][0]


def test_a_verdict_allows_for_rounding():
    assert verdict(1.004, 1e-6) == "agrees"
    assert verdict(1.006, 1e-6) == "differs"
    assert verdict(1.004, 1e-6, value="1.000") == "differs"


def test_a_verdict_allows_for_both_errors_and_the_number_of_cells():
    assert verdict(1.3, 0.1) == "differs"
    assert verdict(1.3, 0.1, replications=10_000) == "agrees"
    assert verdict(1.3, 0.1, se=0.1) == "agrees"
    assert verdict(1.3, 0.1, others=50) == "agrees"


def test_an_erratum_must_be_matched():
    erratum = {"reason": "A misprint.", "value": "2.00"}
    assert verdict(2.0, 0.01, erratum=erratum) == "erratum"
    assert verdict(1.0, 0.01, erratum=erratum) == "differs"


def test_a_cell_can_be_not_comparable():
    assert verdict(1.0, 0.01, not_comparable="Other data.") == "not comparable"
    assert verdict(np.nan, np.nan) == "not comparable"
