"""Write the starter model, and print how it does on each source when fitted without it."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from filterd.commands.failures import run
from filterd.files import write_atomically
from filterd.model.file import encode_model
from filterd.model.scoring import STARTER_LEARNER, Description, make_table
from filterd.model.verdict import CERTAIN, THRESHOLD
from filterd_models import STARTER_PATH
from filterd_training.calibration import calibrate
from filterd_training.starter.points import fit_points, stacked
from filterd_training.starter.report import left_out_table
from filterd_training.starter.sources import RECIPE, Source, report_only_sources, training_sources

PROGRAM = "python -m filterd_training.starter"


def main() -> None:
    parser = argparse.ArgumentParser(prog=PROGRAM, description=__doc__)
    parser.add_argument(
        "corpora", type=Path, metavar="CORPORA", help="holds spamassassin/, csdmc/ and recent/"
    )
    parser.add_argument(
        "--out", type=Path, default=STARTER_PATH, metavar="FILE", help="default: the shipped model"
    )
    arguments = parser.parse_args()
    training = training_sources(arguments.corpora)
    write_atomically(arguments.out, _model_file(training))
    print(left_out_table(training, report_only_sources(arguments.corpora)))


def _model_file(sources: Sequence[Source]) -> bytes:
    points = fit_points(sources)
    signals, spam = stacked(sources)
    calibration = calibrate(signals @ points.weights, spam, points.threshold)
    description = Description(
        learner=STARTER_LEARNER,
        recipe=RECIPE,
        bias=0.0,
        # So few signals are never sure at once: scores grow from 0, in step with the points.
        calibration=replace(calibration, certain=points.threshold * CERTAIN / THRESHOLD),
        data={"ham": int((~spam).sum()), "spam": int(spam.sum())},
    )
    _id, content = encode_model(description, make_table(points.weights, np.ones(RECIPE.rows)))
    return content


if __name__ == "__main__":
    run(PROGRAM, main)
