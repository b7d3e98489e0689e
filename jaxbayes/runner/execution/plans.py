"""What passes between a run and its workers. It is plain data, and holds no code."""

from typing import Any, NamedTuple

import pyarrow as pa

from jaxbayes.runner.config import Factors


class Step(NamedTuple):
    """The simulation, or one method, in one cell."""

    program: str
    """Equal for the cells that share a compilation."""
    digest: str
    """Equal only if the numbers would be: it covers the code, the keys and the width."""
    width: int
    schema: pa.Schema | None
    """The stored columns. A plain method's are unknown until it has run."""


class CellPlan(NamedTuple):
    """How one cell is run."""

    factors: Factors
    simulate: Step
    methods: dict[str, Step]


class Provenance(NamedTuple):
    """Where a study's numbers come from, in terms that can name a change."""

    versions: dict[str, str]
    hardware: dict[str, Any]
    inputs: dict[str, str]
    simulate: dict[str, str]
    """A digest of each thing that the function depends on."""
    methods: dict[str, dict[str, str]]


class Job(NamedTuple):
    """Some methods, on consecutive replications of one cell."""

    cell: CellPlan
    methods: tuple[str, ...]
    first: int
    end: int


class Outcome(NamedTuple):
    """A job's results."""

    tables: dict[str, pa.Table]
    seconds: dict[str, float]
    simulate_seconds: float
    """For one replication."""
