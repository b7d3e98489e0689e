"""`new_study`: a working study to edit, or a copy of a bundled one."""

import json
import re
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from jaxbayes.core.errors import InputError
from jaxbayes.runner import bundled

_STARTER = Path(__file__).parent / "starter" / "study.yaml"
_SUFFIXES = (".py", ".yaml", ".yml")


def new_study(name_or_path: str | PathLike[str], source: str | None = None) -> list[Path]:
    """Write ``NAME.py`` and ``NAME.yaml``, and return their paths. Nothing is overwritten.

    Parameters
    ----------
    name_or_path
        Such as ``"trial"`` or ``"studies/trial"``. Missing folders are made.
    source
        A bundled study to copy instead of the starter. Any other file that its config names is
        copied as ``NAME_<file>``, and its path follows the first two.
    """
    stem = _stem(name_or_path)
    original = _STARTER if source is None else bundled.config_path(source)
    text = original.read_text(encoding="utf-8")
    study = (original.parent / yaml.safe_load(text)["study"]).resolve()
    copies = {study: stem.with_name(f"{stem.name}.py")}

    def renamed(file: str) -> str:
        path = (original.parent / file).resolve()
        return copies.setdefault(path, stem.with_name(f"{stem.name}_{path.name}")).name

    files = {
        copies[study]: study.read_bytes(),
        stem.with_name(f"{stem.name}.yaml"): _repointed(text, renamed).encode(),
    }
    files |= {copy: path.read_bytes() for path, copy in copies.items()}
    _write_all(files)
    return list(files)


def _stem(name_or_path: str | PathLike[str]) -> Path:
    path = Path(name_or_path)
    name = path.stem if path.suffix in _SUFFIXES else path.name
    is_folder = str(name_or_path).endswith(("/", "\\"))
    # A colon would be read as the one in `file.py:function`.
    if is_folder or not name.strip(". ") or ":" in name or not str(path).isprintable():
        raise InputError(
            f"{str(name_or_path)!r} cannot name a study. Give one such as trial or studies/trial."
        )
    return path.with_name(name)


def _repointed(text: str, rename_fn: Callable[[str], str]) -> str:
    """The config with each file's name replaced where it stands, which keeps the comments."""
    edits = {}
    for node, file, rest in _references(text):
        value = rename_fn(file) + rest
        is_plain = re.fullmatch(r"\w[\w.:-]*", value)
        anchor = re.match(r"(&\S+\s+)?", text[node.start_mark.index :])
        start = node.start_mark.index + (anchor.end() if anchor else 0)
        edits[start, node.end_mark.index] = (
            value if is_plain else json.dumps(value, ensure_ascii=False)
        )
    for (start, end), value in sorted(edits.items(), reverse=True):
        text = text[:start] + value + text[end:]
    return text


def _references(text: str) -> Iterator[tuple[yaml.Node, str, str]]:
    """Each value that names a file, with that name and whatever follows it."""
    root: Any = yaml.compose(text, yaml.SafeLoader)
    sections = {key.value: value for key, value in root.value}
    yield sections["study"], sections["study"].value, ""
    for _, node in sections["inputs"].value if "inputs" in sections else ():
        # An input with a source is the user's to supply.
        if isinstance(node, yaml.ScalarNode):
            yield node, node.value, ""
    for section in ("methods", "measures"):
        for _, entry in sections[section].value if section in sections else ():
            for key, node in entry.value:
                if key.value in ("function", "loss") and ":" in node.value:
                    file, _, function = node.value.rpartition(":")
                    yield node, file, f":{function}"


def _write_all(files: dict[Path, bytes]) -> None:
    """Write every file, or none."""
    written = []
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(content)
    except OSError as error:
        for each in written:
            each.unlink()
        if isinstance(error, FileExistsError) and path.parent.is_dir():
            raise InputError(f"{path} already exists. Choose another name.") from None
        reason = "its folder is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write {path}: {reason}. Choose another place.") from error
