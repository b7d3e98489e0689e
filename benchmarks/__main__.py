"""``python -m benchmarks [S1 S2 ...]``: print the table of speeds, as Markdown."""

import os
import platform
import sys

import jax

from benchmarks import (
    accelerator,
    count_tables,
    demi_lasso,
    given_draws,
    hard_evidence,
    hierarchical_study,
    horseshoe,
    many_regressions,
    mixture_em,
    mixture_gibbs,
    model_averaging,
    pima_evidence,
    probit_kernel,
    regressions,
    shrinkage_risk,
    study_runner,
    survival_trials,
)
from benchmarks.harness import Row, Timing, Unavailable

TARGETS = {
    "S1": probit_kernel.rows,
    "S2": pima_evidence.rows,
    "S3": given_draws.rows,
    "S4": many_regressions.rows,
    "S5": mixture_em.rows,
    "S6": mixture_gibbs.rows,
    "S7": model_averaging.enumeration_rows,
    "S8": model_averaging.sampling_rows,
    "S9": shrinkage_risk.rows,
    "S10": study_runner.rows,
    "S12": accelerator.rows,
    "E1": hard_evidence.rows,
    "H1": hierarchical_study.rows,
    "L1": horseshoe.rows,
    "L2": demi_lasso.rows,
    "R1": regressions.rows,
    "C1": count_tables.rows,
    "T1": survival_trials.rows,
}


def describe(timing: Timing) -> str:
    seconds = f"{timing.warm_seconds:.3g} / {timing.first_seconds:.3g}"
    return f"{seconds} / {timing.peak_megabytes:.0f}".replace("nan", "-")


def line(row: Row) -> str:
    name, peer = max(row.peers.items(), key=lambda item: getattr(item[1], row.compared))
    ratio = getattr(row.ours, row.compared) / getattr(peer, row.compared)
    verdict = f"{row.goal}x, {'met' if ratio >= row.goal else 'MISSED'}"
    shown = f"{ratio:.3g}x" if ratio < 100 else f"{ratio:,.0f}x"
    cells = [row.target, row.job, shown, verdict, describe(row.ours), name, describe(peer)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    # Each side has a process of its own, and they share the accelerator's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    device = jax.local_devices()[0].device_kind
    print(f"{device}, {os.cpu_count()} cores, {platform.machine()}, JAX {jax.__version__}\n")
    costs = "warm s / first s / peak MB"
    print(f"| | Job | Ratio | Target | Ours: {costs} | Best peer | Peer: {costs} |")
    print("|---" * 7 + "|")
    for target in sys.argv[1:] or TARGETS:
        try:
            for row in TARGETS[target]():
                print(line(row), flush=True)
        except Unavailable as reason:
            print(f"| {target} | Not run. {reason} |", flush=True)


if __name__ == "__main__":
    main()
