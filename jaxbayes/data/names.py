"""Cleaning a header, and finding a column by a name that is nearly its own."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Sequence

from jaxbayes.data.errors import TableError, listing, quote


def clean_names(header: Sequence[str], positions: Sequence[int] | None = None) -> list[str]:
    """Names with single spaces. A column without one is ``column_3``, by its position."""
    seen: dict[str, int] = {}
    for j, cell in zip(positions or range(len(header)), header, strict=True):
        visible = re.sub("[\ufeff\u200b]", "", unicodedata.normalize("NFC", cell))
        name = " ".join(visible.split()) or f"column_{j + 1}"
        if name in seen:
            raise TableError(
                f"Columns {seen[name] + 1} and {j + 1} are both named {quote(name)}. Rename one."
            )
        seen[name] = j
    return list(seen)


def fold(name: str) -> str:
    """A name without letter case or spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _fold_punctuation(name: str) -> str:
    # R turns the spaces of a name into dots, and people turn them into underscores.
    return re.sub(r"[._]", "", fold(name))


def match_name(wanted: str, names: Collection[str]) -> str | None:
    """The name that fits most strictly, so that ``t`` and ``T`` can both be columns."""
    if wanted in names:
        return wanted
    for key in (str.strip, fold, _fold_punctuation):
        matches = [name for name in names if key(name) == key(wanted)]
        if len(matches) > 1:
            raise TableError(
                f"{quote(wanted)} fits the columns {listing([quote(name) for name in matches])}. "
                "Spell it exactly as the one you mean."
            )
        if matches:
            return matches[0]
    return None


def suggest(wanted: str, names: Collection[str], *, holder: str = "file") -> str:
    """Sentences that give the nearest name, if one is near, and then all of them."""
    folded = {fold(name): name for name in names}
    nearest = difflib.get_close_matches(fold(wanted), folded, n=1) or [
        key for key in folded if key.startswith(fold(wanted))
    ]
    guess = f"Did you mean {quote(folded[nearest[0]])}? " if nearest else ""
    return f"{guess}The {holder} has {listing([quote(name) for name in names], limit=20)}."
