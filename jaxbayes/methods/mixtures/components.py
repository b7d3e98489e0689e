"""A mixture of a chosen size: its parameters, memberships and predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import jax
import numpy as np
from jax import Array
lazy import pandas as pd

from jaxbayes.core.devices import take
from jaxbayes.core.errors import InputError, check_level
from jaxbayes.inference import tables
from jaxbayes.inference.status import Status
from jaxbayes.methods.mixtures import checks
from jaxbayes.methods.mixtures.checks import Data
from jaxbayes.methods.mixtures.families import Family, Mixture

# The elements of an array of draws by components by rows.
_MAX_ELEMENTS = 2**23


@dataclass(frozen=True, repr=False, eq=False)
class Components(tables.Tabular):
    """An EM fit or posterior draws, with the components numbered from 1 in order of their means."""

    data: Data
    family: Family
    mixtures: Mixture
    """With leading axes ``(chain, draw)``. An EM fit is one draw."""
    status: Status = Status.OK

    def __post_init__(self) -> None:
        order = np.argsort(np.median(self._quantities()[1][1], axis=(0, 1)), kind="stable")
        object.__setattr__(self, "mixtures", jax.tree.map(lambda x: x[:, :, order], self.mixtures))

    @property
    def num_components(self) -> int:
        """G."""
        return self.mixtures.weights.shape[-1]

    @property
    def has_draws(self) -> bool:
        """False for an EM fit."""
        return self.mixtures.weights.size > self.num_components

    @property
    def reliable(self) -> bool:
        """Whether the chains passed their diagnostics."""
        return self.status == Status.OK

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why they did not."""
        text = f"The draws are unreliable. {self.status.cause} Raise num_draws."
        return () if self.reliable else (text,)

    @property
    def notes(self) -> tuple[str, ...]:
        """What else a reader should know."""
        if self.data.censored is None:
            return ()
        events = self.memberships()[~self.data.censored].sum(axis=0)
        return tuple(
            f"Component {index + 1} holds almost no observed event, as if it never failed. The "
            "data give its weight, and not its shape or scale."
            for index in np.flatnonzero(events < 2)
        )

    @property
    def draws(self) -> dict[str, np.ndarray]:
        """Each of the `parameters`, with leading axes ``(chain, draw)``."""
        from scipy.special import gamma

        weights, location, scale = self.mixtures
        if self.family.name == "weibull":
            size, power = np.exp(location[..., 0]), scale[..., 0, 0]
            with np.errstate(over="ignore", invalid="ignore"):
                mean = size * gamma(1 + power)
                sd = size * np.sqrt(gamma(1 + 2 * power) - gamma(1 + power) ** 2)
            return {"weight": weights, "mean": mean, "sd": sd, "shape": 1 / power, "scale": size}
        sd = np.hypot.reduce(scale, axis=-1)
        if len(self.data.names) == 1:
            return {"weight": weights, "mean": location[..., 0], "sd": sd[..., 0]}
        unit = scale / sd[..., None]
        return {"weight": weights, "mean": location, "sd": sd, "correlation": unit @ unit.mT}

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        """The fit or the posterior medians, with a leading axis for the components."""
        return {name: np.median(values, axis=(0, 1)) for name, values in self.draws.items()}

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each parameter's estimate. Draws give a median, its Monte Carlo error and an interval."""
        rows, tails = {}, _tails(level)
        for number in range(self.num_components):
            for name, values in self._quantities():
                own = values[..., number]
                rows[number + 1, name] = row = {"estimate": np.median(own)}
                if self.has_draws:
                    row["se"] = _error(np.median(own, axis=1))
                    row["lower"], row["upper"] = np.quantile(own, tails)
        index = pd.MultiIndex.from_tuples(rows, names=["component", "parameter"])
        return pd.DataFrame(list(rows.values()), index)

    def memberships(self, x: Any = None) -> np.ndarray:
        """``(row, G)``: each component's probability, for the fitted rows or for new ones."""
        found = []
        for shares, log_density in self._evaluated(x):
            if x is not None:
                # A new row is also evidence about the parameters.
                shares = shares * np.exp(log_density - log_density.max(axis=0))[:, None]
            total = shares.sum(axis=0)
            found.append((total / total.sum(axis=0)).T)
        return np.concatenate(found)

    def classify(self, x: Any = None) -> np.ndarray:
        """Each row's most probable component, from 1."""
        return self.memberships(x).argmax(axis=1) + 1

    def predict(self, x: Any, level: float = 0.95) -> pd.DataFrame:
        """For each new row, the ``density`` and, for one column, the chance of a value ``above``.

        Draws give posterior means, each with its Monte Carlo error and a pointwise interval.
        """
        columns: dict[str, np.ndarray] = {}
        tails = _tails(level)
        for name in ("density", "above")[: 2 if len(self.data.names) == 1 else 1]:
            parts = [self._band(logs, tails) for _, logs in self._evaluated(x, name == "above")]
            suffixes = ("", "_se", "_lower", "_upper")
            columns |= {name + k: v for k, v in zip(suffixes, np.hstack(parts), strict=False)}
        return pd.DataFrame(columns, index=x.index if hasattr(x, "iloc") else None)

    def plot(self, level: float = 0.95, ax: Any = None) -> Any:
        """The density and its band over the histogram.

        Censored data get the survival curve over Kaplan and Meier's, and several columns get a
        scatter plot of their first two, with each component's ellipse.
        """
        from jaxbayes.methods.mixtures import plots

        return plots.components(self, level, ax)

    def with_draws(self, draws: Mixture, status: Status) -> Components:
        """Posterior draws, relabelled to match this fit and then each other."""
        from jaxbayes.methods.mixtures import relabel

        count, most = len(self.data.values), _MAX_ELEMENTS // draws.weights.size
        rows = np.lexsort(self.data.values.T[::-1])
        rows = rows[np.linspace(0, count - 1, min(count, max(most, 64))).astype(int)]
        some = self.data.values[rows], take(self.data.censored, rows)
        reference = np.asarray(_predict(self.family, self.mixtures, *some)[0][0])
        order = relabel.orders(np.asarray(_predict(self.family, draws, *some)[0]), reference)
        chain, draw = np.indices(draws.weights.shape)[:2]
        ordered = take(draws, (chain, draw, order.reshape(chain.shape)))
        return replace(self, mixtures=ordered, status=status)

    def _quantities(self) -> list[tuple[str, np.ndarray]]:
        """Each scalar parameter as ``(chain, draw, G)``: the weight, the first mean, and so on."""
        names, found = self.data.names, []
        for name, values in self.draws.items():
            for index in np.ndindex(values.shape[3:]):
                if len(index) < 2 or (self.family.is_dense and index[0] < index[1]):
                    columns = ", ".join(names[column] for column in index)
                    found.append((f"{name} {columns}".strip(), values[..., *index]))
        return found

    def _evaluated(self, x: Any, above: bool = False) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`Family.predict` for every draw, a chunk of rows at a time."""
        values, censored = (self.data.values, self.data.censored) if x is None else self._new(x)
        step = max(1, _MAX_ELEMENTS // self.mixtures.location.size)
        for first in range(0, len(values), step):
            part = take((values, censored), slice(first, first + step))
            if above:
                yield part[0], np.asarray(_log_survival(self.family, self.mixtures, part[0]))
            else:
                yield jax.device_get(_predict(self.family, self.mixtures, *part))

    def _new(self, x: Any) -> tuple[np.ndarray, None]:
        names = list(self.data.names)
        if hasattr(x, "columns") and self.data.is_named:
            given = {str(column): column for column in x.columns}
            if missing := [name for name in names if name not in given]:
                raise InputError(f"x lacks the fitted column {missing[0]!r}.")
            x = x[[given[name] for name in names]]
        values = checks.as_rows([x] if isinstance(x, Real) else x, "x")
        values = values.T if np.ndim(x) == 1 and len(names) > 1 else values
        if values.shape[1] != len(names) or not len(values):
            raise InputError(f"x must have rows of {len(names)} value(s), not shape {np.shape(x)}.")
        if self.family.name == "weibull" and values.min() <= 0:
            raise InputError(f"A Weibull mixture needs positive values, not {values.min():g}.")
        return values, None

    def _band(self, logs: np.ndarray, tails: list[float]) -> np.ndarray:
        values = np.exp(logs)
        if not self.has_draws:
            return values
        chains = values.reshape(*self.mixtures.weights.shape[:2], -1).mean(axis=1)
        return np.array([chains.mean(axis=0), _error(chains), *np.quantile(values, tails, axis=0)])

    def _as_text(self) -> pd.DataFrame:
        table = self.summary()
        # Enough digits to tell apart locations that share a large offset.
        size, spread = np.abs(self.data.values).max(axis=0), self.parameters["sd"].min(axis=0)
        digits = int(np.clip(np.nan_to_num(np.log10(size / spread)).max() + 3, 4, 15))
        is_location = table.index.get_level_values(1).str.startswith(("mean", "scale"))
        formats = np.where(is_location, f".{digits}g", ".4g")
        texts = table.apply(lambda column: list(map(format, column, formats, strict=True)))
        return texts.assign(se=table["se"].map("{:.2g}".format)) if self.has_draws else texts

    def _remarks(self) -> tuple[str, ...]:
        kind = "Posterior medians, Monte Carlo errors and 95 % intervals."
        return (kind if self.has_draws else "Estimates by EM.", *self.notes, *self.warnings)


def _tails(level: float) -> list[float]:
    check_level(level)
    return [(1 - level) / 2, (1 + level) / 2]


def _error(by_chain: np.ndarray) -> Any:
    """The Monte Carlo error of an average over independent chains."""
    return by_chain.std(axis=0, ddof=1) / len(by_chain) ** 0.5


def _flattened(mixtures: Mixture) -> Mixture:
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), mixtures)


@jax.jit
def _predict(family: Family, mixtures: Mixture, x: Array, censored: Array | None) -> Any:
    return jax.vmap(lambda one: family.predict(one, x, censored))(_flattened(mixtures))


@jax.jit
def _log_survival(family: Family, mixtures: Mixture, x: Array) -> Array:
    return jax.vmap(lambda one: family.log_survival(one, x))(_flattened(mixtures))
