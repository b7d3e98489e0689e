"""A slice of a study, for one job of an array."""

import re
from typing import NamedTuple

from jaxbayes.core.errors import InputError

_MAX_SHARDS = 100_000


class Shard(NamedTuple):
    """Slice ``number`` of ``total``, counting from 1."""

    number: int = 1
    total: int = 1

    @classmethod
    def parse(cls, text: str | None) -> Shard:
        """``0/N`` is ``N/N``, so that an array may count from either 0 or 1."""
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "1/1" if text is None else str(text).strip())
        number, total = map(int, match.groups()) if match else (1, 0)
        if not (number <= total <= _MAX_SHARDS and total):
            raise InputError(
                f"A shard is I/N, such as 3/10, with I at most N and N from 1 to {_MAX_SHARDS}, "
                f"not {text!r}."
            )
        return cls(number or total, total)

    def share(self, count: int, cell: int) -> range:
        """Its replications of a cell. Remainders go round the shards, cell by cell."""
        place = (self.number - 1 + cell) % self.total
        return range(count * place // self.total, count * (place + 1) // self.total)

    def owns(self, cell: int) -> bool:
        """Whether a cell that cannot be divided is its own."""
        return cell % self.total == self.number - 1
