"""What a part must say for itself."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from jax import Array

from jaxbayes.inference.sources import Params

Own = dict[str, Any]
"""A part's arrays and NumPyro distributions. They are data, so new values never recompile."""


@dataclass(frozen=True)
class Part:
    """Some parameters. A subclass is a frozen dataclass of whatever fixes its program."""

    def constraints(self) -> dict[str, Any]:
        """NumPyro's, for the parameters that have one."""
        return {}

    def moved(self, params: Params, own: Own, eta: Array, *, back: bool) -> tuple[Params, Any]:
        """Any parameters that the other methods read in other coordinates, and the log Jacobian.

        ``eta`` is the predictor of the earlier parts, and ``back`` inverts the change.
        """
        return {}, 0.0

    def log_prior(self, params: Params, own: Own) -> Array:
        """With every constant."""
        raise NotImplementedError

    def sample_prior(self, key: Array, params: Params, own: Own) -> Params:
        """Its own parameters, given those of the earlier parts."""
        raise NotImplementedError

    def predictor(self, params: Params, own: Own) -> Any:
        """Its share of each row's linear predictor."""
        return 0.0

    def for_rows(self, frame: Any, own: Own) -> Own:
        """``own`` for the rows of a `Frame`, which may be new."""
        return own

    def predict(self, key: Array, params: Params, own: Own) -> Any:
        """`predictor`, with a draw for whatever the first rows did not reveal."""
        return self.predictor(params, own)

    def report(self, draws: Params, own: Own) -> list[Any]:
        """Draws in the user's units, one array for each of `Built.names`. Leading axes are kept."""
        raise NotImplementedError


class Built(NamedTuple):
    """A part for some data."""

    part: Part
    own: Own
    start: dict[str, Any]
    names: tuple[str, ...]
    """Of what it reports. Only scalars are shown in a fit's table."""
    priors: tuple[str, ...]
    """Its priors in words. These are empty under a trace."""
