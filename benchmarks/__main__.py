"""``python -m benchmarks [S1 S2 ...]``: print the table of speeds, as Markdown."""

import os
import platform
import sys

import jax

from benchmarks import (
    given_draws,
    hard_evidence,
    hierarchical_study,
    many_regressions,
    mixture_em,
    mixture_gibbs,
    pima_evidence,
    probit_kernel,
    shrinkage_risk,
    study_runner,
)
from benchmarks.harness import Row, Timing

TARGETS = {
    "S1": probit_kernel,
    "S2": pima_evidence,
    "S3": given_draws,
    "S4": many_regressions,
    "S5": mixture_em,
    "S6": mixture_gibbs,
    "S9": shrinkage_risk,
    "S10": study_runner,
    "E1": hard_evidence,
    "H1": hierarchical_study,
}


def describe(timing: Timing) -> str:
    seconds = f"{timing.warm_seconds:.3g} / {timing.first_seconds:.3g}"
    return f"{seconds} / {timing.peak_megabytes:.0f}"


def line(row: Row) -> str:
    name, peer = max(row.peers.items(), key=lambda item: getattr(item[1], row.compared))
    ratio = getattr(row.ours, row.compared) / getattr(peer, row.compared)
    verdict = f"{row.goal}x, {'met' if ratio >= row.goal else 'MISSED'}"
    shown = f"{ratio:.3g}x" if ratio < 100 else f"{ratio:,.0f}x"
    cells = [row.target, row.job, shown, verdict, describe(row.ours), name, describe(peer)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    device = jax.local_devices()[0].device_kind
    print(f"{device}, {os.cpu_count()} cores, {platform.machine()}, JAX {jax.__version__}\n")
    costs = "warm s / first s / peak MB"
    print(f"| | Job | Ratio | Target | Ours: {costs} | Best peer | Peer: {costs} |")
    print("|---" * 7 + "|")
    for target in sys.argv[1:] or TARGETS:
        for row in TARGETS[target].rows():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
