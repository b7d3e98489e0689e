"""The criteria side by side, for one data set or many."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.devices import Workers, take
from jaxbayes.core.errors import (
    InputError,
    ReliabilityWarning,
    check_choice,
    check_count,
    check_seed,
)
from jaxbayes.inference import tables
from jaxbayes.inference.status import Status
from jaxbayes.methods.mixtures import batches, priors
from jaxbayes.methods.mixtures.checks import Data
from jaxbayes.methods.mixtures.components import Components
from jaxbayes.methods.mixtures.fits import Fits
from jaxbayes.methods.mixtures.scoring import Score

# Chains that fail their diagnostics are run again with these multiples of the sweeps.
_THINNING = (10, 40, 160)


@dataclass(frozen=True, repr=False, eq=False)
class _Scored:
    """What one data set's result and many's share. For many, each array has a leading axis."""

    fits: Fits
    _scores: dict[str, Score]
    prior: priors.Prior | None
    _notes: tuple[str, ...]

    @property
    def log_likelihood(self) -> np.ndarray:
        """Entry ``G - 1`` is that of the fit with G components."""
        return self.fits.log_likelihood

    @property
    def scores(self) -> dict[str, np.ndarray]:
        """Each criterion for each G. Lower is better; an evidence appears as ``-2 log Z``."""
        return {name: score.value for name, score in self._scores.items()}

    @property
    def se(self) -> dict[str, np.ndarray]:
        """The Monte Carlo errors of the scores."""
        return {name: score.se for name, score in self._scores.items()}

    @property
    def selected(self) -> dict[str, Any]:
        """The G with each criterion's lowest score."""
        best = {name: _filled(x).argmin(axis=-1) + 1 for name, x in self.scores.items()}
        return {name: x if x.ndim else int(x) for name, x in best.items()}

    @property
    def reliable(self) -> Any:
        """Whether every fit is finite, and every simulated criterion passed its diagnostics."""
        passed = np.isfinite(self.log_likelihood).all(axis=-1)
        for score in self._scores.values():
            passed = passed & ~score.status.any(axis=-1)
        return passed if passed.ndim else bool(passed)

    @property
    def posterior(self) -> np.ndarray:
        """The posterior probability of each G, where all were equally likely beforehand."""
        return self.probabilities("posterior")[0]

    @property
    def posterior_se(self) -> np.ndarray:
        """Its Monte Carlo error."""
        return self.probabilities("posterior")[1]

    def probabilities(self, criterion: str) -> tuple[np.ndarray, np.ndarray]:
        """Weights in proportion to ``exp(-score / 2)``, and their Monte Carlo errors."""
        if criterion not in self._scores:
            raise InputError(
                f"{criterion!r} was not among the criteria: {', '.join(self._scores)}."
            )
        value, se = _filled(self.scores[criterion]), self.se[criterion]
        weights = np.exp((value.min(axis=-1, keepdims=True) - value) / 2)
        weights /= weights.sum(axis=-1, keepdims=True)
        slopes = weights[..., None] * (np.eye(weights.shape[-1]) - weights[..., None, :])
        return weights, np.linalg.norm(slopes * np.nan_to_num(se)[..., None, :] / 2, axis=-1)


@dataclass(frozen=True, repr=False, eq=False)
class Selection(tables.Tabular, _Scored):
    """What `select` found."""

    data: Data

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why the result is not reliable."""
        found = []
        if len(failed := np.flatnonzero(~np.isfinite(self.log_likelihood))):
            found.append(f"EM failed for G = {_listed(failed)}, which is left out.")
        for name, score in self._scores.items():
            if len(failed := np.flatnonzero(score.status)):
                cause = Status(int(score.status[failed[0]])).cause
                found.append(
                    f"{name} is unreliable for G = {_listed(failed)}. {cause} Raise num_particles."
                )
        return tuple(found)

    @property
    def notes(self) -> tuple[str, ...]:
        """What else a reader should know."""
        found, most = [*self._notes, *self.data.notes], len(self.log_likelihood)
        chosen = np.unique(list(self.selected.values())) - 1
        if len(held := chosen[self.fits.collapsed[chosen].any(axis=1)]):
            found.append(
                f"For G = {_listed(held)}, a component shrank onto a few values or rows, such as "
                "ties or an outlier. It was held at an ordinary spread."
            )
        if len(slow := chosen[~self.fits.converged[chosen]]):
            found.append(f"EM was still climbing for G = {_listed(slow)}. Raise max_steps.")
        if names := [name for name, score in self._scores.items() if score.untied]:
            found.append(f"For {', '.join(names)}, tied values were spread over their rounding.")
        is_large = most > 1 and 2 * self.fits.num_parameters[1] > self.fits.num_rows
        if is_large and self.fits.family.covariance == "full" and len(self.data.names) > 1:
            found.append(
                "Full covariances have many parameters for so few rows: try tied ones too."
            )
        if most > 1 and (names := [k for k, best in self.selected.items() if best == most]):
            found.append(f"More than {most} components might score better on {', '.join(names)}.")
        for name, (value, se, *_) in self._scores.items() if most > 1 else ():
            first, second = np.argsort(_filled(value))[:2]
            if value[second] - value[first] < 2 * np.hypot(se[first], se[second]):
                found.append(
                    f"On {name}, G = {second + 1} is within Monte Carlo error of the best."
                )
        return tuple(found)

    def summary(self) -> pd.DataFrame:
        """A row for each G."""
        columns = {"parameters": self.fits.num_parameters, "log_likelihood": self.log_likelihood}
        for name, score in self._scores.items():
            columns |= {name: score.value} | ({f"{name}_se": score.se} if score.se.any() else {})
        if "posterior" in self._scores:
            columns |= {"probability": self.posterior, "probability_se": self.posterior_se}
        return pd.DataFrame(columns, pd.RangeIndex(1, len(self.log_likelihood) + 1, name="G"))

    def fit(self, components: int | str | None = None) -> Components:
        """The EM fit for a number of components, or for a criterion's; by default, the first's."""
        count = self._count(components)
        mixture = take(self.fits.mixtures, (None, None, count - 1, slice(count)))
        return Components(self.data, self.fits.family, mixture)

    def sample(
        self,
        components: int | str | None = None,
        *,
        num_chains: int = 8,
        num_draws: int = 500,
        seed: int = 0,
    ) -> Components:
        """Relabelled posterior draws, for a number of components given as to `fit`."""
        check_count("num_chains", num_chains, least=2, most=2**12)
        check_count("num_draws", num_draws, least=10, most=2**20)
        check_seed(seed)
        count = self._count(components)
        options = {"num_chains": num_chains, "num_draws": num_draws, "num_warmup": num_draws // 5}
        batch = batches.Batch.of([self.data])._replace(fits=take(self.fits, None))
        with Workers(1) as workers:
            for thin in _THINNING:
                keys = batches.keys_for(seed, 0, [thin])
                settings = options | {"num_components": count, "prior": self.prior, "thin": thin}
                draws = take(batches.run(workers, batches.draw, keys, batch, **settings), 0)
                if draws.status == Status.OK:
                    break
        result = self.fit(count).with_draws(draws.mixtures, Status(int(draws.status)))
        if not result.reliable:
            warnings.warn(result.warnings[0], ReliabilityWarning, stacklevel=2)
        return result

    def plot(self, ax: Any = None) -> Any:
        """Each criterion's `probabilities`, against G."""
        from jaxbayes.methods.mixtures import plots

        return plots.criteria({name: self.probabilities(name) for name in self._scores}, ax)

    def _count(self, components: int | str | None) -> int:
        if components is None or isinstance(components, str):
            name = next(iter(self._scores)) if components is None else components
            check_choice("criterion", name, self._scores)
            return self.selected[name]
        check_count("components", components, most=len(self.log_likelihood))
        return int(components)

    def _as_text(self) -> pd.DataFrame:
        table = self.summary()[["parameters"]]
        table["log L"] = [f"{value:.2f}" for value in self.log_likelihood]
        for name, (values, errors, *_) in self._scores.items():
            pairs = zip(values, errors, strict=True)
            texts = [f"{x:.1f} ± {se:.1f}" if errors.any() else f"{x:.1f}" for x, se in pairs]
            table[name] = [x + " *"[self.selected[name] == G] for G, x in enumerate(texts, 1)]
        if "posterior" in self._scores:
            pairs = zip(*self.probabilities("posterior"), strict=True)
            table["P(G)"] = [f"{p:.3f} ± {se:.3f}" for p, se in pairs]
        return table.rename_axis(index=None, columns="G")

    def _remarks(self) -> tuple[str, ...]:
        chosen = ", ".join(f"{name} {best}" for name, best in self.selected.items())
        return (f"Lower is better. Selected (*): {chosen}.", *self.notes, *self.warnings)


@dataclass(frozen=True, repr=False, eq=False)
class Selections(_Scored):
    """What `select_many` found. Index it for one data set's `Selection`."""

    datasets: list[Data]

    def summary(self) -> pd.DataFrame:
        """A row for each data set, with each criterion's choice."""
        return pd.DataFrame(self.selected | {"reliable": self.reliable}).rename_axis("data set")

    def __len__(self) -> int:
        return len(self.datasets)

    def __iter__(self) -> Iterator[Selection]:
        return (self[number] for number in range(len(self)))

    def __getitem__(self, index: int) -> Selection:
        scores = {name: take(score, index) for name, score in self._scores.items()}
        fits = take(self.fits, index)
        return Selection(fits, scores, self.prior, self._notes, self.datasets[index])

    def __repr__(self) -> str:
        counts = self.summary()[list(self._scores)].apply(lambda x: x.value_counts())
        table = counts.fillna(0).astype(int).rename_axis(index=None, columns="G")
        return f"{len(self)} data sets, {self.reliable.sum()} reliable. Times selected:\n{table}"


def _filled(scores: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(scores), np.inf, scores)


def _listed(indexes: np.ndarray) -> str:
    return ", ".join(str(index + 1) for index in indexes)
