"""The model that a benchmark scores with."""

import subprocess
from pathlib import Path

from benchmarks.processes import SCRIPTS


def fitted_model(train: Path, folder: Path) -> Path:
    model = folder / "benchmark.model"
    fit = [str(SCRIPTS / "filterd-train"), "fit", "--data", str(train), "--out", str(model)]
    subprocess.run(fit, check=True, stdout=subprocess.DEVNULL)
    return model
