"""Posterior draws as a person gets them: NumPy arrays, a summary and a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import check_choice
from jaxbayes.core.text import element_names
from jaxbayes.inference.diagnostics import diagnose, ess_of_mean
from jaxbayes.inference.status import Status

_FORMATS = {"mcse": ".2g", "rhat": ".3f", "ess_bulk": ".0f", "ess_tail": ".0f"}


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """Draws from one posterior.

    Attributes
    ----------
    draws
        Parameters and NumPyro deterministic sites, constrained: ``(chain, draw, ...)``.
    positions
        The same draws as flat unconstrained vectors.
    rhat, ess_bulk, ess_tail
        For each parameter, in its shape. NaN marks a constant, such as a unit diagonal.
    diverging
        Whether each transition diverged: ``(chain, draw)``.
    method
        The sampler that made these draws.
    notes
        Why the default passed over any faster sampler.
    """

    draws: dict[str, np.ndarray]
    positions: np.ndarray
    rhat: dict[str, np.ndarray]
    ess_bulk: dict[str, np.ndarray]
    ess_tail: dict[str, np.ndarray]
    diverging: np.ndarray
    status: Status
    method: str
    notes: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed."""
        return self.status is Status.OK

    @property
    def divergences(self) -> int:
        """The number of divergent transitions after warm-up."""
        return int(self.diverging.sum())

    @property
    def warnings(self) -> tuple[str, ...]:
        """The cause and the remedy, if the draws are unreliable."""
        return () if self.reliable else (self.status.message,)

    def summary(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """A row for each scalar parameter, or for the named parameters and derived quantities.

        ``mcse`` is the Monte Carlo standard error of the mean.
        """
        names = [names] if isinstance(names, str) else list(names or self.rhat)
        labels, columns = [], []
        for name in names:
            check_choice("quantity", name, self.draws)
            value = self.draws[name]
            labels += element_names(name, value.shape[2:])
            columns.append(value.reshape(*value.shape[:2], -1).astype(self.positions.dtype))
        draws = np.concatenate(columns, axis=2)
        sd = draws.std(axis=(0, 1), ddof=1)
        mcse = sd / np.sqrt(np.maximum(np.asarray(ess_of_mean(draws)), 1))
        table = {"mean": draws.mean(axis=(0, 1)), "mcse": mcse, "sd": sd}
        table |= {f"{q:g}%": np.percentile(draws, q, axis=(0, 1)) for q in (2.5, 50, 97.5)}
        return pd.DataFrame(table | jax.device_get(diagnose(draws))._asdict(), index=labels)

    def to_arviz(self) -> Any:
        """The draws as ArviZ data. This needs the ``arviz`` extra."""
        try:
            import arviz
        except ImportError as error:
            raise ImportError("to_arviz needs ArviZ: install the `arviz` extra.") from error
        groups = {"posterior": self.draws, "sample_stats": {"diverging": self.diverging}}
        return arviz.from_dict(groups)

    def __repr__(self) -> str:
        num_chains, num_draws = self.diverging.shape
        table = self.summary()
        formats = {name: f"{{:{_FORMATS.get(name, '.4g')}}}".format for name in table}
        heading = (
            f"{num_chains} chains of {num_draws} draws by {self.method}, "
            f"{self.divergences} divergences: {'reliable' if self.reliable else 'UNRELIABLE'}"
        )
        body = table.to_string(formatters=formats, max_rows=40)
        return "\n".join([heading, body, *self.notes, *self.warnings])


@dataclass(frozen=True, repr=False, eq=False)
class Fits:
    """Draws for many data sets. Every field of `Fit` gains a leading axis; index for one."""

    draws: dict[str, np.ndarray]
    positions: np.ndarray
    rhat: dict[str, np.ndarray]
    ess_bulk: dict[str, np.ndarray]
    ess_tail: dict[str, np.ndarray]
    diverging: np.ndarray
    status: np.ndarray
    method: np.ndarray
    notes: list[tuple[str, ...]]

    @property
    def reliable(self) -> np.ndarray:
        """Whether each data set passed every diagnostic."""
        return self.status == Status.OK

    @property
    def divergences(self) -> np.ndarray:
        """The number of divergent transitions for each data set."""
        return self.diverging.sum(axis=(1, 2))

    @property
    def warnings(self) -> list[tuple[str, ...]]:
        """The warnings for each data set."""
        return [fit.warnings for fit in self]

    def summary(self) -> pd.DataFrame:
        """A row for each data set, with its worst diagnostics."""

        def worst(values: dict[str, np.ndarray], reduction: np.ufunc) -> np.ndarray:
            flat = [value.reshape(len(self), -1) for value in values.values()]
            return reduction.reduce(np.concatenate(flat, axis=1), axis=1)

        table = {
            "method": self.method,
            "reliable": self.reliable,
            "status": [Status(code).name for code in self.status],
            "rhat": worst(self.rhat, np.fmax),
            "ess_bulk": worst(self.ess_bulk, np.fmin),
            "ess_tail": worst(self.ess_tail, np.fmin),
            "divergences": self.divergences,
        }
        return pd.DataFrame(table).rename_axis("data set")

    def __len__(self) -> int:
        return len(self.status)

    def __iter__(self) -> Iterator[Fit]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Fit:
        def pick(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: array[index] for name, array in value.items()}
            return value[index]

        values = {field.name: pick(getattr(self, field.name)) for field in fields(self)}
        values["status"] = Status(values["status"])
        return Fit(**values)

    def __repr__(self) -> str:
        heading = f"{len(self)} data sets, {self.reliable.sum()} reliable"
        return f"{heading}\n{self.summary().to_string(max_rows=20, float_format='{:.4g}'.format)}"
