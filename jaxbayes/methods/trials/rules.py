"""A Bayesian sequential trial's fixed rule: simulating it, storing it and monitoring by it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jax
import numpy as np
import pydantic
from scipy import special
lazy import pandas as pd

from jaxbayes.core import disk
from jaxbayes.core.errors import InputError
from jaxbayes.inference.tables import Tabular, from_rows
from jaxbayes.methods import checks
from jaxbayes.methods.trials import boundaries, looks
from jaxbayes.methods.trials.files import read_json
from jaxbayes.methods.trials.hazards import FAMILIES, Hazard
from jaxbayes.methods.trials.replicating import MOST_TRIALS, replicate
from jaxbayes.methods.trials.spending import spending_bounds

DECISIONS = {
    boundaries.WORSE: "stop: the control is better",
    boundaries.FUTILE: "stop: neither arm is better",
    boundaries.BETTER: "stop: the treatment is better",
    boundaries.GOING: "continue",
}
_MONITOR_STEPS = 20
_fit = jax.jit(looks.fit, static_argnums=(0, 4))


class Endings(NamedTuple):
    """For each trial: its choice (1 the treatment, -1 the control, 0 neither) and its patients."""

    verdict: np.ndarray
    patients: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class Monitored(Tabular):
    """A look at a running trial. The likeliest ``model`` gives the ``decision``."""

    decision: str
    model: str
    events: int
    log_rank: float
    table: pd.DataFrame
    is_planned: bool

    def summary(self) -> pd.DataFrame:
        """Each model's probability, its chances that an arm leads by the margin, and its bounds."""
        return self.table

    def _remarks(self) -> tuple[str, ...]:
        seen = f"After {self.events:,} events, with a log-rank Z of {self.log_rank:.3g}"
        caution = "No look was planned at these events. Extra looks change the error rates."
        decided = f"{seen}, by the model {self.model!r}: {self.decision}."
        return (decided,) if self.is_planned else (decided, caution)


class StoppingRule(pydantic.BaseModel, frozen=True, extra="forbid"):
    """A trial's plan, and each model's ``a``, ``b`` and ``c`` of the upper and lower boundaries."""

    format: Literal[1] = 1
    medians: tuple[pydantic.PositiveFloat, pydantic.PositiveFloat]
    accrual: float
    events: tuple[int, ...] = pydantic.Field(min_length=1)
    patients: pydantic.PositiveInt
    alpha: float
    power: float
    models: dict[str, Hazard] = pydantic.Field(min_length=1)
    parameters: tuple[tuple[float, float, float, float, float, float], ...]

    def limits(self, events: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The upper and lower boundaries ``(model, look)``, by default at the planned looks."""
        fractions = np.minimum(
            np.array(self.events if events is None else events) / self.patients, 1
        )
        return boundaries.limits(np.array(self.parameters), fractions)

    def simulate(
        self, truth: Hazard, medians: Any, *, num_trials: int = 4000, seed: int = 0
    ) -> dict[str, Endings]:
        """The same trials under this rule, and under log-rank tests with spending bounds."""
        paths = self.paths(truth.checked(), checks.pair("medians", medians), num_trials, seed, 0)
        return self.endings(paths)

    def paths(self, truth: Hazard, medians: Any, count: int, seed: int, stream: int) -> looks.Path:
        """Trials that never stop, with the looks and then the trials on the last two axes."""
        count = checks.count("num_trials", count, 100, MOST_TRIALS // 10)
        plan = np.array(self.events), np.zeros(self.patients, bool), np.float64(self.accrual)
        shape = np.bool_(truth.family == "log-normal"), np.float64(truth.shape)
        arguments = *plan, np.array(medians, float), shape, np.array(self.medians)
        found = replicate(looks.simulate, seed, stream, count, *arguments)
        return jax.tree.map(lambda x: np.moveaxis(x, 0, -1), found)

    def seen(self, paths: looks.Path, model: int | None = None) -> boundaries.Seen:
        """What the rule reads: the chances under the likeliest model, or under a given one."""
        fits, models = jax.device_get(paths.fits), list(self.models.values())
        families = np.array([FAMILIES.index(x.family) for x in models])
        shapes = fits.shape[families].T
        is_inside = (shapes >= [x.lower for x in models]) & (shapes <= [x.upper for x in models])
        chosen = np.where(is_inside.T, fits.log_evidence[families], -np.inf).argmax(axis=0)
        family = families[chosen if model is None else np.full_like(chosen, model)][None]
        chances = (np.take_along_axis(x, family, 0)[0] for x in (fits.better, fits.worse))
        better, worse, enrolled = (x.astype(np.float32) for x in (*chances, paths.enrolled))
        return boundaries.Seen(better, worse, chosen.astype(np.int32), enrolled)

    def endings(self, paths: looks.Path) -> dict[str, Endings]:
        """By the names ``bayes``, ``spending`` and ``spending with futility``."""
        found = {"bayes": Endings(*boundaries.run(self.seen(paths), *self.limits()))}
        bounds = spending_bounds(self.events, alpha=self.alpha, power=self.power, futility=True)
        z, upper = paths.log_rank, bounds.efficacy[:, None]
        for name, lower in [("spending", 0), ("spending with futility", bounds.futility[:, None])]:
            decisions = boundaries.decide(z, -z, upper, lower)
            found[name] = Endings(*boundaries.endings(decisions, paths.enrolled))
        return found

    def monitor(self, time: Any, event: Any, treated: Any) -> Monitored:
        """Decide, from each patient's follow-up, whether it ended in an event, and their arm.

        The error rates hold only if this is called at the planned numbers of events.
        """
        time = checks.numbers("time", time)
        event, treated = checks.flags("event", event), checks.flags("treated", treated)
        if time.ndim != 1 or not time.shape == event.shape == treated.shape:
            raise InputError("time, event and treated must be vectors of one length.")
        checks.refuse(time < 0, "time can't be negative", time)
        checks.refuse((time == 0) & (event > 0), "The time of an event must be above 0", time)
        if len(set(treated[time > 0])) < 2:
            raise InputError("Both arms need a patient with some follow-up.")
        look, count = looks.Look(time, event, treated), int(event.sum())
        planned = np.array(self.medians)
        fits = [_fit(x.family, look, planned, x[2:], _MONITOR_STEPS) for x in self.models.values()]
        evidence, shape, better, worse = np.array(fits).T
        upper, lower = (x[:, 0] for x in self.limits([count]))
        best = int(np.argmax(evidence))
        verdict = int(boundaries.decide(better, worse, upper, lower)[best])
        if verdict == boundaries.GOING and count >= self.events[-1]:
            verdict = boundaries.FUTILE
        columns = special.softmax(evidence), shape, better, worse, upper, lower
        names = "probability", "shape", "better", "worse", "upper", "lower"
        rows = zip(self.models, zip(*columns, strict=True), strict=True)
        table = from_rows({model: dict(zip(names, row, strict=True)) for model, row in rows})
        z = float(jax.jit(looks.log_rank)(look))
        return Monitored(
            DECISIONS[verdict], list(self.models)[best], count, z, table, count in self.events
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule to a new file."""
        if Path(path).exists():
            raise InputError(f"{path} exists, and is left as it is. Choose another name.")
        disk.write_text(Path(path), self.model_dump_json(indent=1))


def read_rule(path: str | os.PathLike[str]) -> StoppingRule:
    """What `StoppingRule.save` wrote."""
    rule = read_json(StoppingRule, path, "a sequential design")
    if len(rule.parameters) != len([x.checked() for x in rule.models.values()]):
        raise InputError(f"{path} is damaged: it needs boundaries for each of its models.")
    return rule
