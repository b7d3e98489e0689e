"""The data, terms and priors of one model-averaging problem."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jaxbayes.methods.linear.averaging import sweeps
from jaxbayes.methods.linear.averaging.priors import Priors, Scoring
from jaxbayes.methods.linear.averaging.terms import Terms

_MOST_RANKED = 4096


@dataclass(frozen=True, eq=False)
class Problem:
    """``x`` and ``y`` have unit columns, and are NumPy's or JAX's arrays."""

    x: Any
    y: Any
    terms: Terms
    priors: Priors
    intercept: bool = True
    variance: Any = None
    """As in `Scoring`."""

    @property
    def freedom(self) -> int:
        """The rows, less one for an intercept."""
        return len(self.y) - self.intercept

    @property
    def largest(self) -> int:
        """The most columns in a model. With the noise known, none need be spared to estimate it."""
        freedom = self.freedom + (self.variance is not None)
        return self.priors.largest(self.x.shape[1], freedom, self.terms.forced_columns)

    def scoring(self, reach: int | None = None) -> Scoring:
        """Scores for models of up to ``reach`` columns."""
        sizes = self.terms.num_optional, self.largest, reach or self.largest
        return replace(
            self.priors.scoring(len(self.y), self.freedom, *sizes), variance=self.variance
        )

    def space(self, places: int | None = None) -> sweeps.Space:
        """What a search moves through, with room for models of ``places`` columns."""
        places = min(places or sweeps.usual_places(self.terms, self.largest), self.x.shape[1])
        return sweeps.make_space(self.x, self.y, self.terms, self.scoring(places), places)

    def strength(self) -> np.ndarray | None:
        """Roughly what the full model would lose without each term, if it can be fitted cheaply."""
        if self.x.shape[1] > min(self.freedom - 1, _MOST_RANKED):
            return None
        inverse = np.linalg.inv(self.x.T @ self.x + 1e-8 * np.eye(self.x.shape[1]))
        losses = (inverse @ (self.y @ self.x)) ** 2 / inverse.diagonal()
        return np.bincount(self.terms.term_of, losses)
