"""The families, by name."""

import re

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.methods.regression.families import (
    accelerated,
    binary,
    conditional,
    continuous,
    counts,
    cure,
    links,
    mixed_rates,
)
from jaxbayes.methods.regression.families.base import Family

_MODULES = continuous, counts, binary, links, conditional, accelerated, mixed_rates, cure
FAMILIES: dict[str, Family] = {x.name: x for module in _MODULES for x in module.FAMILIES}
_ALIASES = {
    "normal": "gaussian",
    **dict.fromkeys(["t", "student"], "student-t"),
    **dict.fromkeys(["negbin", "negbinomial", "nb"], "negative-binomial"),
    **dict.fromkeys(["binomial", "bernoulli", "binary", "logistic"], "logit"),
    "clogit": "conditional-logit",
    "epl": "exponential-poisson-logarithmic",
}


def find(family: str | Family) -> Family:
    """A family from its name, in any letter case and with any separator.

    ``cure-binomial(10)`` and ``cure-negative-binomial(3)`` take a size.
    """
    if isinstance(family, Family):
        return family
    if not isinstance(family, str):
        raise InputError(f"family must be a name or an instance of Family, not {family!r}.")
    letters = re.sub(r"[-_ ]", "", family.lower())
    if (sized := re.fullmatch(r"(\w+)\((\d{1,9})\)", letters)) and sized[1] in cure.SIZED:
        return cure.SIZED[sized[1]](int(sized[2]))
    name = ({name.replace("-", ""): name for name in FAMILIES} | _ALIASES).get(letters, family)
    check_choice("family", name, FAMILIES)
    return FAMILIES[name]
