import numpy as np
import pytest

from jaxbayes.core.errors import InputError
from jaxbayes.methods.mixtures import priors
from jaxbayes.methods.mixtures.families import Family
from jaxbayes.methods.mixtures.sample import prepare


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (priors.RichardsonGreen, {"alpha": 0}, "alpha must be a positive number"),
        (priors.RichardsonGreen, {"kappa": "wide"}, "kappa must be a positive number"),
        (priors.NormalInverseWishart, {"mean": [0, np.nan]}, "mean must be finite"),
        (priors.NormalInverseWishart, {"scatter": [[1, 2], [2, 1]]}, "positive definite"),
        (priors.WeibullGamma, {"shape": 3}, r"pair \(a, rate\)"),
    ],
)
def test_bad_settings_are_refused(kind, settings, message):
    with pytest.raises(InputError, match=message):
        kind(**settings)


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (priors.RichardsonGreen(), "one column"),
        (priors.WeibullGamma(), "family='weibull'"),
        (priors.NormalInverseWishart(mean=[0, 0, 0]), "2 column"),
        (priors.NormalInverseWishart(dof=1), "must exceed 1"),
    ],
)
def test_a_prior_must_suit_the_data(prior, message):
    sample = prepare(np.arange(8.0).reshape(4, 2) ** 2, Family())
    with pytest.raises(InputError, match=message):
        prior.law(sample, Family(), 2)


def test_equal_settings_share_a_compilation():
    first, second = (priors.NormalInverseWishart(mean=x) for x in (np.array([1, 2]), [1.0, 2.0]))
    assert len({first, second}) == 1
