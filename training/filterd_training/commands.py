"""What `fit` and `eval` do."""

import json
from argparse import Namespace
from dataclasses import asdict

import numpy as np

from filterd.errors import FilterdError
from filterd.files import write_atomically
from filterd.model.file import encode_model, load_model
from filterd.model.verdict import THRESHOLD
from filterd.server.settings import load_settings
from filterd.state import State
from filterd_training import report
from filterd_training.corpus import scores_of, without_duplicates
from filterd_training.evaluation import tally, worst_mistakes
from filterd_training.figures import measure
from filterd_training.lab.recipes import load_recipe, require_servable
from filterd_training.method import Method
from filterd_training.outputs import read_mail, require_writable, show
from filterd_training.retraining.lessons import lessons_of
from filterd_training.retraining.reuse import Standing
from filterd_training.retraining.versions import Record, activate_fitted
from filterd_training.sources.collecting import shown_survey
from filterd_training.sources.named import sources_from


def run_fit(arguments: Namespace) -> None:
    if arguments.out and arguments.state:
        raise FilterdError("pass --out to write a file or --state to activate the model, not both.")
    settings = load_settings(vars(arguments))
    recipe = load_recipe(arguments.recipe, settings.trusted_authserv_id)
    require_servable(recipe)
    state = State(settings.state)
    # Find out now, not after minutes of training, that the model cannot be saved.
    if arguments.out:
        require_writable(arguments.out, "--out", arguments)
    elif not arguments.dry_run:
        state.prepare()
    sources = sources_from(arguments, settings)
    method = Method(recipe, arguments.learner, settings.max_false_positive_rate)
    with shown_survey(sources, show, None if arguments.out else state.features) as found:
        if arguments.dry_run:
            return
        offered = method.read(found, arguments.scheduler, show)
    corpus = without_duplicates(offered)
    fitted = method.fit(corpus)
    model_id, content = encode_model(fitted.description, fitted.table)
    if arguments.out:
        write_atomically(arguments.out, content)
        place = f"is saved as {arguments.out}"
    else:
        lessons, standing = lessons_of(offered, corpus, fitted), Standing.afresh(fitted)
        activate_fitted(state, model_id, content, Record("fit", sources, lessons, standing))
        place = f"is now active in {state.root}"
    show(
        *report.sources("Learnt from", corpus),
        *report.skipped(corpus),
        "On mail it had not seen (each stretch of time left out in turn):",
        *report.figures(fitted.validation),
        *report.caution(fitted.validation, settings.max_false_positive_rate),
        *report.mislabelled(fitted.mislabelled),
        *report.blend(fitted.description),
        f"Model {model_id} ({arguments.learner}) {place}.",
    )


def run_eval(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    model = load_model(settings.model or State(settings.state).model_in_force())
    corpus = read_mail(arguments, in_order=False, distinct=False)
    scores, spam = (
        np.array(scores_of(corpus.examples, model)),
        np.array([each.spam for each in corpus.examples]),
    )
    result, worst = tally(spam, scores >= THRESHOLD, scores), worst_mistakes(corpus, scores)
    found = measure(result, spam, scores)
    if arguments.json:
        figures = {"model": model.id, **asdict(result), "skipped": len(corpus.skipped)}
        figures |= {name: figure.value for name, figure in found.items()}
        figures["intervals"] = {name: figure[1:] for name, figure in found.items()}
        figures["worst"] = [{"path": e.origin, "label": e.label, "score": s} for e, s in worst]
        print(json.dumps(figures))
        return
    show(
        *report.sources("Tested on", corpus),
        *report.skipped(corpus),
        f"Model {model.id} ({model.learner}):",
        *report.measured(result, found),
        *report.mistakes(worst),
    )
