"""Exact tests and smoothing for tables of counts, by finite sums and quadrature."""

from jaxbayes.methods.counts import pure
from jaxbayes.methods.counts.cells import Cells, smooth_table
from jaxbayes.methods.counts.equilibrium import HardyWeinberg, hardy_weinberg
from jaxbayes.methods.counts.flattening import GoodTest, good_test, repeat_rate_prior
from jaxbayes.methods.counts.imprecise import Bounds, predictive_bounds
from jaxbayes.methods.counts.odds import OddsRatios, smooth_odds_ratios
from jaxbayes.methods.counts.populations import Population, finite_population, floor_prior
from jaxbayes.methods.counts.rates import Rates, smooth_rates
from jaxbayes.methods.counts.two_rates import Homogeneity, all_tables, homogeneity

__all__ = [
    "Bounds",
    "Cells",
    "GoodTest",
    "HardyWeinberg",
    "Homogeneity",
    "OddsRatios",
    "Population",
    "Rates",
    "all_tables",
    "finite_population",
    "floor_prior",
    "good_test",
    "hardy_weinberg",
    "homogeneity",
    "predictive_bounds",
    "pure",
    "repeat_rate_prior",
    "smooth_odds_ratios",
    "smooth_rates",
    "smooth_table",
]
