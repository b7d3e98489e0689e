"""``python -m benchmarks.calibration [FOLDER]``: hold the calibration study to its standard."""

import sys
import tempfile
from pathlib import Path

import jaxbayes as jb

CONFIG = Path(__file__).parents[1] / "configs" / "evidence-calibration.yaml"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = jb.run_study(CONFIG, sys.argv[1] if sys.argv[1:] else scratch).replications()
    usable = runs[runs["usable"].astype(bool)]
    targets = runs.groupby("target", sort=False, observed=True)[["usable"]].mean()
    columns = {"covered": "mean", "se": "median", "error": "mean"}
    targets = targets.join(usable.groupby("target", observed=True).agg(columns))
    print(targets.to_string(float_format="{:.2g}".format), end="\n\n")
    standards = [
        ("Usable, overall", runs["usable"].mean(), 0.9, 1),
        ("Usable, worst target", targets["usable"].min(), 0.5, 1),
        ("Within 1.96 se, overall", usable["covered"].mean(), 0.92, 0.98),
        ("Within 1.96 se, worst target", targets["covered"].min(), 0.85, 1),
        ("Off by more than 6 se and 0.1", usable["far_off"].mean(), 0, 0),
    ]
    met = [low <= value <= high for _, value, low, high in standards]
    for (name, value, low, high), passed in zip(standards, met, strict=True):
        print(f"{name}: {value:.1%} ({low:.0%} to {high:.0%}: {'met' if passed else 'MISSED'})")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
