"""Inputs that are not shipped with a study, and what is reported without them."""

from pathlib import Path
from typing import Any

import pandas as pd

from jaxbayes.core.text import printable
from jaxbayes.runner.config import Config, Supplied


def lacking(config: Config, folder: Path) -> str:
    """What the user has yet to supply and how, or an empty string if all is there."""
    sentences = []
    for item in config.inputs.values():
        if isinstance(item, Supplied) and not (path := folder / item.file).is_file():
            where = f", which is not in {path.parent}" if Path(item.file).is_absolute() else ""
            sentences.append(f"Needs {path.name}{where}. Source: {item.source.rstrip('. ')}.")
    return " ".join([*sentences, "Name its folder with --data-dir."]) if sentences else ""


def summary(config: Config, note: str) -> pd.DataFrame:
    """A summary of the published cells alone, each with the verdict ``needs data``."""
    nothing = {"value": float("nan"), "se": float("nan"), "used": 0, "unreliable": 0, "failed": 0}
    rows: list[dict[str, Any]] = [
        place | {"measure": entry.measure} | nothing | {"published": entry.value}
        for entry in config.published
        for place in config.places(entry.place)
    ]
    frame = pd.DataFrame(rows, columns=[*config.labels, "measure", *nothing, "published"])
    return frame.assign(verdict="needs data", note=note)


def text(config: Config, note: str) -> str:
    """The published cells, and then the note, unwrapped so that a command in it can be copied."""
    frame = summary(config, note)[[*config.labels, "measure", "published", "verdict"]]
    table = "" if frame.empty else frame.map(printable).to_string(index=False)
    return "\n\n".join(filter(None, [printable(config.title), table, printable(note)]))
