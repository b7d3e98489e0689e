"""One simulated trial of each kind, for ``jit``, ``vmap`` and studies. Nothing is checked."""

from jaxbayes.methods.trials.balancing import indicators, membership
from jaxbayes.methods.trials.balancing import simulate as allocation
from jaxbayes.methods.trials.boundaries import decide, endings
from jaxbayes.methods.trials.looks import simulate as survival_trial

__all__ = ["allocation", "decide", "endings", "indicators", "membership", "survival_trial"]
