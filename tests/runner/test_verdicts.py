import numpy as np
import pandas as pd

from jaxbayes.runner import verdicts
from jaxbayes.runner.config import Config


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
