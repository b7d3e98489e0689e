"""A study's functions, matched to the factors, inputs and options that they name."""

import inspect
import pickle
import random
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError, suggestion
from jaxbayes.runner import keys
from jaxbayes.runner.config import Config, Factors, Method
from jaxbayes.runner.files import Modules

_SUPPLIED_TO_METHODS = ("truth", "robust", "replication")


class Simulated(NamedTuple):
    """What ``simulate`` returns when the data have a truth behind them.

    Attributes
    ----------
    data
        Any pytree of arrays. Every method sees it.
    truth
        A dict of arrays, or one array. It is stored as ``truth.<name>`` for measures to use,
        and a method sees it only by naming the keyword ``truth``.
    """

    data: Any
    truth: Any = None


@dataclass(frozen=True, eq=False)
class Function:
    """One of a study's functions."""

    fn: Callable[..., Any]
    name: str
    path: Path
    traced: bool
    factors: tuple[str, ...]
    """Those that it names."""
    options: Mapping[str, Any]
    inputs: Mapping[str, Path]
    supplied: tuple[str, ...]
    """Which of ``truth``, ``robust`` and ``replication`` it names."""

    def __call__(self, *arguments: Any, factors: Factors, **supplied: Any) -> Any:
        keywords = {name: factors[name] for name in self.factors}
        keywords |= {name: supplied[name] for name in self.supplied}
        return self.fn(*arguments, **keywords, **self.options, **self.inputs)


class Study:
    """What simulates the data, and what analyses them under each method's name."""

    def __init__(self, config: Config, modules: Modules) -> None:
        self.config, self.modules = config, modules
        self.simulate = self._find(Method(function="simulate"), ["key"], ("replication",))
        self.methods = {
            name: self._find(method, ["key" if method.traced else "seed", "data"])
            for name, method in config.analyses.items()
        }
        named = {factor for fn in (self.simulate, *self.methods.values()) for factor in fn.factors}
        for factor in config.factors:
            if factor not in named:
                raise InputError(
                    f"No function in {config.study} names the factor {factor!r}. "
                    "Add it as a keyword argument, or remove it from the grid."
                )

    def stream(self, factors: Factors, method: str | None = None) -> Any:
        """The key data for a cell's simulation, or for one method in it."""
        names = (name for name in self.simulate.factors if name not in self.config.common)
        return keys.stream(self.config.seed, {name: factors[name] for name in names}, method)

    @contextmanager
    def keeping_generators(self, function: Function) -> Iterator[None]:
        """Refuse a function that draws from a generator which its replication does not seed."""
        kinds = np.random.Generator | np.random.RandomState | random.Random
        module = vars(self.modules[function.path])
        shared = {name: value for name, value in module.items() if isinstance(value, kinds)}

        def states() -> dict[str, bytes]:
            default = {"numpy.random": np.random.get_state()} if function.traced else {}
            return {name: pickle.dumps(state) for name, state in (shared | default).items()}

        before = states()
        yield
        for name in (name for name, state in states().items() if state != before[name]):
            advice = (
                "Under jit, every replication would get the same draw. Use jax.random and the key."
                if function.traced
                else "Each process would repeat its draws. Use numpy.random.default_rng(seed)."
            )
            raise InputError(f"{function.path}: {function.name} draws from {name}. {advice}")

    def _find(
        self, method: Method, positional: list[str], offered: tuple[str, ...] = _SUPPLIED_TO_METHODS
    ) -> Function:
        fn, name, path = self.modules.find(method.function, ", ".join(positional))
        factors, inputs, options = self.config.factors, self.modules.files.inputs, method.options
        parameters = list(
            inspect.signature(fn, annotation_format=Format.STRING).parameters.values()
        )
        leading, rest = parameters[: len(positional)], parameters[len(positional) :]
        misplaced = any(p.kind > p.POSITIONAL_OR_KEYWORD or p.name in factors for p in leading)
        if misplaced or len(leading) < len(positional):
            raise InputError(f"{name} must begin with the arguments ({', '.join(positional)}).")
        takes_any = any(p.kind is p.VAR_KEYWORD for p in rest)
        keywords = {p.name: p for p in rest if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        for option in options:
            if option in (*factors, *inputs):
                raise InputError(
                    f"The option {option!r} of {name} is also a factor or an input. Rename one."
                )
            if option not in keywords and not takes_any:
                raise InputError(
                    f"{name} takes no option {option!r}. {suggestion(option, keywords)}"
                )
        known = [*factors, *inputs, *options, *offered]
        for keyword, parameter in keywords.items():
            if parameter.default is parameter.empty and keyword not in known:
                raise InputError(
                    f"{name} needs {keyword!r}, which the config lacks. "
                    f"{suggestion(keyword, known)}"
                )
        return Function(
            fn,
            name,
            path,
            method.traced,
            # In order of name, so that reordering the grid changes no program.
            tuple(sorted(factor for factor in factors if takes_any or factor in keywords)),
            options,
            {key: item.path for key, item in inputs.items() if key in keywords},
            tuple(key for key in offered if key in keywords and key not in options),
        )


def as_simulated(result: Any) -> Simulated:
    """What ``simulate`` returned, with or without a truth."""
    return result if isinstance(result, Simulated) else Simulated(result)
