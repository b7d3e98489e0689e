import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpy.testing import assert_allclose
from scipy import special, stats

import jaxbayes as jb
from jaxbayes.inference import prior


def test_the_prior_keeps_its_jacobian_and_the_likelihood_has_none():
    def binomial():
        chance = numpyro.sample("chance", dist.Beta(2, 1))
        numpyro.sample("successes", dist.Binomial(20, chance), obs=4)

    split = prior.split(jb.Model.from_numpyro(binomial))
    position, chance = np.array([0.7]), special.expit(0.7)
    log_prior, log_likelihood = jax.jit(lambda x: [part.bind()(x) for part in split[1:]])(position)
    assert_allclose(log_prior, stats.beta.logpdf(chance, 2, 1) + np.log(chance * (1 - chance)))
    assert_allclose(log_likelihood, stats.binom.logpmf(4, 20, chance))
