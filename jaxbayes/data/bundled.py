"""The bundled data sets."""

from importlib import resources

import pandas as pd


def load(name: str) -> pd.DataFrame:
    """A bundled data set. ``files/README.md`` gives each one's source and licence."""
    folder = resources.files("jaxbayes.data") / "files"
    names = [path.name[:-4] for path in folder.iterdir() if path.name.endswith(".csv")]
    if name not in names:
        raise ValueError(f"Unknown data set {name!r}. Choose from: {', '.join(sorted(names))}.")
    with (folder / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)
