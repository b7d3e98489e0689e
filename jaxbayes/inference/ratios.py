"""How much better supported one model is than another."""

from dataclasses import dataclass

import numpy as np

from jaxbayes.core.text import with_error


@dataclass(frozen=True, repr=False)
class BayesFactor:
    """A Bayes factor on the log scale, with its standard error."""

    log_bf: float
    se: float
    reliable: bool
    warnings: tuple[str, ...] = ()

    @property
    def value(self) -> float:
        """The Bayes factor itself. Its standard error is about ``value * se``."""
        return _exp(self.log_bf)

    def __repr__(self) -> str:
        return _describe("B", self.log_bf, self)


@dataclass(frozen=True, repr=False)
class Odds:
    """Posterior odds on the log scale, with their standard error."""

    log_odds: float
    se: float
    reliable: bool
    warnings: tuple[str, ...] = ()

    @property
    def value(self) -> float:
        """The odds themselves."""
        return _exp(self.log_odds)

    def __repr__(self) -> str:
        return _describe("odds", self.log_odds, self)


def _exp(value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(value))


def _describe(symbol: str, log_value: float, ratio: BayesFactor | Odds) -> str:
    verdict = "reliable" if ratio.reliable else "UNRELIABLE"
    values = f"{symbol} = {ratio.value:.5g}, log {symbol} = {with_error(log_value, ratio.se)}"
    return "\n".join([f"{values}: {verdict}", *ratio.warnings])
