"""The studies that ship with the package."""

from pathlib import Path

from jaxbayes.core.errors import check_choice


def configs() -> dict[str, Path]:
    """Each bundled study's config, by name."""
    package = Path(__file__).resolve().parents[1]
    # A wheel carries them inside the package, and a checkout beside it.
    root = package / "_bundled" if (package / "_bundled").is_dir() else package.parent
    return {path.stem: path for path in sorted((root / "configs").glob("*.yaml"))}


def config_path(name: str) -> Path:
    """The config of one bundled study."""
    known = configs()
    check_choice("bundled study", name, known)
    return known[name]
