"""What `fit` and `eval` do."""

import json
import os
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from filterd.errors import FilterdError
from filterd.files import write_atomically
from filterd.model.file import encode_model, load_model
from filterd.server.settings import load_settings
from filterd.state import State
from filterd.text import printable
from filterd_training import report
from filterd_training.corpus import gather, in_time_order, without_duplicates
from filterd_training.evaluation import evaluate
from filterd_training.fitting import fit


def run_fit(arguments: Namespace) -> None:
    if arguments.out and arguments.state:
        raise FilterdError("pass --out to write a file or --state to activate the model, not both.")
    settings = load_settings(vars(arguments))
    state = State(settings.state)
    # Find out now, not after minutes of training, that the model cannot be saved.
    if arguments.out:
        _require_writable(arguments.out)
    else:
        state.prepare()
    corpus = gather(arguments.ham, arguments.spam, arguments.data)
    corpus = without_duplicates(in_time_order(corpus))
    fitted = fit(
        corpus, arguments.learner, settings.max_false_positive_rate, settings.trusted_authserv_id
    )
    model_id, content = encode_model(fitted.description, fitted.table)
    if arguments.out:
        write_atomically(arguments.out, content)
        place = f"is saved as {arguments.out}"
    else:
        state.activate(model_id, content)
        place = f"is now active in {state.root}"
    _show(
        *report.sources("Learnt from", corpus),
        *report.skipped(corpus),
        "On mail it had not seen (each stretch of time left out in turn):",
        *report.figures(fitted.validation),
        *report.caution(fitted.validation),
        f"Model {model_id} ({arguments.learner}) {place}.",
    )


def run_eval(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    model = load_model(settings.model or State(settings.state).model_in_force())
    corpus = gather(arguments.ham, arguments.spam, arguments.data)
    result = evaluate(model, corpus)
    if arguments.json:
        print(json.dumps({"model": model.id, **asdict(result), "skipped": len(corpus.skipped)}))
        return
    _show(
        *report.sources("Tested on", corpus),
        *report.skipped(corpus),
        f"Model {model.id} ({model.learner}):",
        *report.figures(result),
    )


def _require_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise FilterdError(f"{path} is not a regular file. Pass a file's name with --out.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FilterdError(f"cannot write in the folder {path.parent}. Pass another --out.")


def _show(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
