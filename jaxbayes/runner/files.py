"""A study's Python files and inputs, read once, so that every worker runs the same code."""

import ast
import builtins
import hashlib
import os
import sys
import traceback
import types
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jaxbayes.core.errors import NOT_TRACEABLE, InputError, first_line, suggestion
from jaxbayes.runner import needs
from jaxbayes.runner.config import Config


@dataclass(frozen=True)
class Input:
    """A data file, as it was when the run began."""

    path: Path
    digest: str
    modified: int

    @classmethod
    def at(cls, path: Path) -> Input:
        with _reading(path, "input"), path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(path, digest, path.stat().st_mtime_ns)

    def check_unchanged(self) -> None:
        """Refuse to go on if the file was edited in the middle of a run."""
        if (
            self.path.stat().st_mtime_ns != self.modified
            and self.at(self.path).digest != self.digest
        ):
            raise InputError(f"The input {self.path} changed during the run. Restore it to resume.")


@dataclass(frozen=True)
class Files:
    """What a config refers to. It can be sent to another process."""

    paths: dict[str, Path]
    """Each Python file, by the config's name for it. The study file's name is empty."""
    sources: dict[Path, bytes]
    """Those files, and the files beside them that they import."""
    inputs: dict[str, Input]
    token: str
    """Unique to this reading, and the same in every process that it is sent to."""

    @classmethod
    def read(cls, config: Config, folder: Path, *, with_inputs: bool = True) -> Files:
        """Read the files, whose paths are relative to ``folder``."""
        references = [method.function for method in config.methods.values()]
        references += [measure.loss for measure in config.measures.values() if measure.loss]
        names = ["", *(reference.rpartition(":")[0] for reference in references)]
        paths = {name: (folder / (name or config.study)).resolve() for name in names}
        sources: dict[Path, bytes] = {}
        waiting = list(paths.values())
        while waiting:
            if (path := waiting.pop(0)) not in sources:
                with _reading(path, "study file"):
                    sources[path] = path.read_bytes()
                with blaming(path, "while loading"):
                    tree = ast.parse(sources[path], path.name)
                waiting += [other for other in imported_beside(path, tree) if other.is_file()]
        if with_inputs and (problem := needs.lacking(config, folder)):
            raise InputError(problem)
        given = config.inputs if with_inputs else {}
        inputs = {
            name: Input.at(
                Path(os.path.normpath(folder.resolve() / (x if isinstance(x, str) else x.file)))
            )
            for name, x in given.items()
        }
        return cls(paths, sources, inputs, uuid.uuid4().hex)

    def contents(self) -> dict[Path, bytes]:
        """Every file's bytes, for `copied_to`."""
        return self.sources | {item.path: item.path.read_bytes() for item in self.inputs.values()}

    def copied_to(self, folder: Path, contents: dict[Path, bytes]) -> Files:
        """Write the files below another folder, each in its place relative to the others."""
        root = os.path.commonpath([path.parent for path in contents])
        moved = {path: folder / path.relative_to(root) for path in contents}
        for path, content in contents.items():
            moved[path].parent.mkdir(parents=True, exist_ok=True)
            moved[path].write_bytes(content)
        return replace(
            self,
            paths={name: moved[path] for name, path in self.paths.items()},
            sources={moved[path]: source for path, source in self.sources.items()},
            inputs={name: Input.at(moved[item.path]) for name, item in self.inputs.items()},
        )


class Modules:
    """Runs each of the files once, on first use, apart from those of any other study."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._loaded: dict[Path, types.ModuleType] = {}

    def __getitem__(self, path: Path) -> types.ModuleType:
        if path not in self._loaded:
            number = list(self.files.sources).index(path)
            module = types.ModuleType(f"_jaxbayes_study_{self.files.token}_{number}")
            own_builtins = vars(builtins) | {"__import__": self._importer(path)}
            vars(module).update(__file__=str(path), __builtins__=own_builtins)
            # Dataclasses and pickle look a module up by name.
            self._loaded[path] = sys.modules[module.__name__] = module
            with blaming(path, "while loading"):
                exec(compile(self.files.sources[path], str(path), "exec"), vars(module))
        return self._loaded[path]

    def find(self, reference: str, arguments: str) -> tuple[Callable[..., Any], str, Path]:
        """The function that ``name`` or ``file.py:name`` refers to, its name and its file."""
        file, _, name = reference.rpartition(":")
        path = self.files.paths[file]
        defined = {key: fn for key, fn in vars(self[path]).items() if callable(fn)}
        if name not in defined:
            raise InputError(f"{path} must define {name}({arguments}). {suggestion(name, defined)}")
        return defined[name], name, path

    def close(self) -> None:
        """Let the modules be freed."""
        for module in self._loaded.values():
            sys.modules.pop(module.__name__, None)

    def _importer(self, path: Path) -> Callable[..., Any]:
        def import_fn(name: str, *arguments: Any, **options: Any) -> Any:
            beside = path.parent / f"{name}.py"
            if beside != path and beside in self.files.sources:
                return self[beside]
            return builtins.__import__(name, *arguments, **options)

        return import_fn


def imported_beside(path: Path, tree: ast.AST) -> list[Path]:
    """Where each module that this code imports would be, if it lay beside ``path``."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return [path.parent / f"{name}.py" for name in names if name != path.stem]


def line_in(path: Path, error: BaseException) -> str:
    """Such as ``, line 12``: the last line of ``path`` that the error passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f", line {lines[-1]}" if lines else ""


def problem_of(error: BaseException) -> str:
    """An error as one line."""
    return str(error) if isinstance(error, InputError) else first_line(error)


@contextmanager
def blaming(path: Path, doing: str) -> Iterator[None]:
    """Restate an error from the user's code as one line that says where it arose."""
    try:
        yield
    except (Exception, SystemExit) as error:
        problem = problem_of(error)
        if isinstance(error, NOT_TRACEABLE) or "Tracer" in problem:
            problem += (
                " Study functions run under jit: use jax.numpy, and jnp.where rather than `if`, or "
                "give the method `traced: false`. A factor that sets a shape needs whole-number "
                "levels."
            )
        raise InputError(f"{path}{line_in(path, error)}, {doing}: {problem}") from error


@contextmanager
def _reading(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read the {what} {path}: {error.strerror}. "
            "Give its path relative to the config."
        ) from error
