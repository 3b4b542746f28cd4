"""The mail that a benchmark runs on, and the model learnt from it."""

import random
import subprocess
from pathlib import Path

from benchmarks.processes import SCRIPTS
from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Stored


def shuffled(*paths: Path) -> list[Stored]:
    found = [item for path in paths for item in read_path(path) if isinstance(item, Stored)]
    random.Random(0).shuffle(found)
    return found


def fitted_model(train: Path, folder: Path) -> Path:
    model = folder / "benchmark.model"
    fit = [str(SCRIPTS / "filterd-train"), "fit", "--data", str(train), "--out", str(model)]
    subprocess.run(fit, check=True, stdout=subprocess.DEVNULL)
    return model
