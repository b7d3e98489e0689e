"""What a family must say for itself. The regression path does the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from jax import Array

from jaxbayes.core.either import namespace

Rows = dict[str, Any]
"""Arrays with a value for each row: ``y``, any ``weights``, and the family's ``roles``."""
Values = dict[str, Any]
"""The family's own parameters, by name."""
Fault = tuple[Any, str]
"""Which rows break a rule, and the rule, as in ``must be above 0``."""


class Scale(NamedTuple):
    """The linear predictor's size, which sets the default priors.

    ``centre`` fits the data with no predictors, ``spread`` is the prior sd of an effect of one
    standard deviation, and ``reach`` is the prior sd of the intercept, in spreads. ``log_time``
    is that of a typical event, for lifetimes whose ``eta`` does not set it.
    """

    centre: Any
    spread: Any
    reach: float = 2.5
    log_time: Any = 0.0


class Parameter(NamedTuple):
    """A scalar's default prior, a NumPyro distribution over its whole range, and its start."""

    prior: Any
    start: Any


@dataclass(frozen=True)
class Family:
    """A distribution for the response, given the linear predictor ``eta``.

    A subclass is a frozen dataclass that defines `scale`, `log_terms`, `draw` and `expected`.
    `scale` and `parameters` get NumPy arrays, or traced ones inside a study.
    """

    name: ClassVar[str]
    roles: ClassVar[tuple[str, ...]] = ()
    """Which of ``trials``, ``event``, ``start`` and ``strata`` it can read."""
    discrete: ClassVar[bool] = False
    """Whether its terms are probabilities, which cannot be compared with densities."""
    concave: ClassVar[bool] = False
    """Whether its posterior has one mode, so that one search finds it."""
    searches: ClassVar[int | None] = None
    """Otherwise how many searches will do, if not a thorough survey."""
    coupled: ClassVar[bool] = False
    """Whether it has a term for each set of rows, and not for each row."""
    has_units: ClassVar[bool] = False
    """Whether ``eta`` depends on the response's units."""
    noise: ClassVar[str | None] = None
    """The parameter that scales Zellner's prior."""
    expectation: ClassVar[str] = "mean"
    """What `expected` gives."""

    def completed(self, rows: Rows) -> Rows:
        """The rows, with a default for any role that it always reads."""
        return rows

    def faults(self, rows: Rows) -> Iterator[Fault]:
        """The rules for the response."""
        yield from ()

    def cautions(self, rows: Rows) -> Iterator[str]:
        """Notes on what these rows can tell."""
        yield from ()

    def linked(self, rows: Rows) -> Any:
        """The ``eta`` at which each density has no bound, if there is one."""
        return None

    def scale(self, rows: Rows, offset: Any) -> Scale:
        """Weights count as repeats of a row."""
        raise NotImplementedError

    def parameters(self, scale: Scale) -> dict[str, Parameter]:
        """Its parameters besides the coefficients."""
        return {}

    def summarised(self, rows: Rows) -> Rows:
        """The rows, with any work on the data alone. It is done once, and not for each draw."""
        return rows

    def prepared(self, values: Values) -> Values:
        """The parameters, with any work on them alone. It is done once for all rows."""
        return values

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        """Each row's log-likelihood with every constant, from `summarised` and `prepared`."""
        raise NotImplementedError

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        """A response for each row. New rows have no roles."""
        raise NotImplementedError

    def replicate(self, key: Array, eta: Array, rows: Rows, values: Values) -> Rows:
        """What a repeat of the study would record in place of ``rows``."""
        return {"y": self.draw(key, eta, rows, values)}

    def expected(self, eta: Array, values: Values) -> Array:
        """The prediction for each row."""
        raise NotImplementedError


def total(values: Any, rows: Rows) -> Any:
    """The weighted sum over rows, of an array or a constant."""
    return (values * rows.get("weights", namespace(rows).ones(len(rows["y"])))).sum()


def moments(values: Any, rows: Rows) -> tuple[Any, Any]:
    """The weighted mean and standard deviation."""
    mean = total(values, rows) / total(1, rows)
    return mean, (total((values - mean) ** 2, rows) / total(1, rows)) ** 0.5


def is_not_count(values: Any) -> Any:
    """Whether each value is negative or fractional."""
    return (values < 0) | (values % 1 != 0)
