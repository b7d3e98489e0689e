"""A measure, as a config gives it."""

from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from jaxbayes.core.errors import suggestion
from jaxbayes.runner.fields import Positive, Probability, Section
from jaxbayes.runner.measures.kinds import KINDS

_REFERENCES = ("of", "truth", "se", "lower", "upper", "above", "below", "equals")
_SETTINGS = ("q", "level", "loss")


def _reference(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float | str) or value != value:
        raise ValueError("must be a number, or the name of an output, a factor or truth.<name>")
    return value


Reference = Annotated[
    int | float | str, PlainValidator(_reference), WithJsonSchema({"type": ["number", "string"]})
]


class Measure(Section):
    """A summary over replications. It reads outputs, truth.name, factors and numbers."""

    kind: Annotated[str, Field(json_schema_extra={"enum": list(KINDS)})]
    of: str | None = None
    """The estimate, or other output."""
    truth: Reference | None = None
    se: Reference | None = None
    """The method's own standard error."""
    lower: Reference | None = None
    upper: Reference | None = None
    above: Reference | None = None
    below: Reference | None = None
    equals: Reference | None = None
    q: Probability | None = None
    """Which quantile."""
    level: Probability | None = None
    """Of the normal interval from `of` and `se`. The default is 0.95."""
    loss: str | None = None
    """A function of the estimate and the truth, in the study file or as file.py:name."""
    among: str | None = None
    """A true or false output. Keep the replications, or the elements, where it is true."""
    pool: bool = False
    """Average over a vector's elements within each replication."""
    versus: str | None = None
    """A method to compare with, on the same data."""
    target_se: Positive | None = None
    """Stop a cell once this measure's Monte Carlo error is this small."""

    @property
    def references(self) -> dict[str, Any]:
        """What each key that reads replications refers to."""
        keys = (*_REFERENCES, "among")
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not None}

    @property
    def quantile(self) -> float | None:
        """The probability, if this is a quantile."""
        return 0.5 if self.kind == "median" else self.q

    @property
    def flags(self) -> list[str]:
        """The keys that must refer to true or false values."""
        is_bare_rate = self.kind == "rate" and self.references.keys() <= {"of", "among"}
        return ["among"] * (self.among is not None) + ["of"] * is_bare_rate

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.kind not in KINDS:
            hint = "Power and selection are kind `rate`."
            is_rate = self.kind.startswith(("power", "select"))
            raise ValueError(
                f"unknown kind {self.kind!r}. {hint if is_rate else suggestion(self.kind, KINDS)}"
            )
        given = {key for key in (*_REFERENCES, *_SETTINGS) if getattr(self, key) is not None}
        forms = [form.split() for form in KINDS[self.kind].forms]
        if not any(
            {key for key in form if "[" not in key} <= given <= {key.strip("[]") for key in form}
            for form in forms
        ):
            accepted = "; or ".join(map(", ".join, forms))
            raise ValueError(
                f"kind {self.kind} takes the keys {accepted}. "
                f"It was given {', '.join(sorted(given)) or 'none'}"
            )
        if self.kind == "relative_efficiency" and self.versus is None:
            raise ValueError("kind relative_efficiency needs `versus`, the method to compare with")
        is_of_spread = self.kind == "relative_efficiency" and self.truth is None
        if self.pool and (is_of_spread or self.kind in ("empirical_se", "se_ratio")):
            raise ValueError(
                "`pool` would give the spread of an average. Remove it, or pool squared errors "
                "about a truth, as rmse does"
            )
        if self.quantile and self.versus is not None:
            raise ValueError("a quantile has no paired difference; remove `versus`")
        return self
