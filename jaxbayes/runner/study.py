"""Loading the functions in a user's study files."""

import inspect
import sys
import traceback
import types
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxbayes.core.errors import NOT_TRACEABLE, InputError, first_line, suggestion
from jaxbayes.runner.config import Config, Method


@dataclass(frozen=True, eq=False)
class Function:
    """A study's function, with the factors that it names and its fixed options."""

    fn: Callable[..., Any]
    name: str
    path: Path
    factors: tuple[str, ...]
    options: Mapping[str, Any]
    traced: bool


@dataclass(frozen=True)
class Study:
    """What simulates the data, and what analyses them under each method's name."""

    simulate: Function
    methods: dict[str, Function]


def load(config: Config, folder: Path) -> Study:
    """Run the study's files, which lie relative to ``folder``, and match functions to factors."""
    modules: dict[Path, types.ModuleType] = {}

    def find(method: Method, positional: list[str]) -> Function:
        file, _, name = method.function.rpartition(":")
        path = (folder / (file or config.study)).resolve()
        if path not in modules:
            modules[path] = _execute(path)
        defined = {key: fn for key, fn in vars(modules[path]).items() if callable(fn)}
        if name not in defined:
            raise InputError(
                f"{path} must define {name}({', '.join(positional)}). {suggestion(name, defined)}"
            )
        options = method.options
        factors = _named_factors(defined[name], name, positional, list(config.grid), options)
        return Function(defined[name], name, path, factors, options, method.traced)

    simulate = find(Method(function="simulate"), ["key"])
    methods = {
        name: find(method, ["key" if method.traced else "seed", "data"])
        for name, method in (config.methods or {"analyse": Method()}).items()
    }
    named = {factor for function in (simulate, *methods.values()) for factor in function.factors}
    for factor in config.grid:
        if factor not in named:
            raise InputError(
                f"No function in {config.study} names the factor {factor!r}. "
                "Add it as a keyword argument, or remove it from the grid."
            )
    return Study(simulate, methods)


@contextmanager
def blaming(path: Path, doing: str) -> Iterator[None]:
    """Restate an error from the user's code as one line that says where it arose."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        problem = str(error) if isinstance(error, InputError) else first_line(error)
        if isinstance(error, NOT_TRACEABLE) or "Tracer" in problem:
            problem += (
                " Study functions run under jit: use jax.numpy, and jnp.where rather than `if`. "
                "A factor that sets a shape needs whole-number levels."
            )
        raise InputError(f"{path}{where}, {doing}: {problem}") from error


def _execute(path: Path) -> types.ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read the study file {path}: {error.strerror}. "
            "Give its path relative to the config."
        ) from error
    module = types.ModuleType(f"_jaxbayes_study_{uuid.uuid4().hex}")
    module.__file__ = str(path)
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    with blaming(path, "while loading"):
        exec(compile(source, str(path), "exec"), vars(module))
    return module


def _named_factors(
    fn: Callable[..., Any],
    name: str,
    positional: list[str],
    factors: list[str],
    options: Mapping[str, Any],
) -> tuple[str, ...]:
    parameters = list(inspect.signature(fn).parameters.values())
    leading, rest = parameters[: len(positional)], parameters[len(positional) :]
    misplaced = any(p.kind > p.POSITIONAL_OR_KEYWORD or p.name in factors for p in leading)
    if misplaced or len(leading) < len(positional):
        raise InputError(f"{name} must begin with the arguments ({', '.join(positional)}).")
    takes_any = any(p.kind is p.VAR_KEYWORD for p in rest)
    keywords = {p.name: p for p in rest if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    for option in options:
        if option in factors:
            raise InputError(f"{option!r} is both a factor and an option of {name}. Rename one.")
        if option not in keywords and not takes_any:
            raise InputError(f"{name} takes no option {option!r}. {suggestion(option, keywords)}")
    for keyword, parameter in keywords.items():
        if parameter.default is parameter.empty and keyword not in (*factors, *options):
            raise InputError(
                f"{name} needs {keyword!r}, which the grid lacks. {suggestion(keyword, factors)}"
            )
    return tuple(factor for factor in factors if takes_any or factor in keywords)
