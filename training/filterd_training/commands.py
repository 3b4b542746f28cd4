"""What `fit` and `eval` do."""

import json
from argparse import Namespace
from dataclasses import asdict

from filterd.errors import FilterdError
from filterd.files import write_atomically
from filterd.model.file import encode_model, load_model
from filterd.server.settings import load_settings
from filterd.state import State
from filterd_training import report
from filterd_training.corpus import in_time_order, without_duplicates
from filterd_training.evaluation import evaluate
from filterd_training.fitting import fit
from filterd_training.outputs import read_mail, require_writable, show
from filterd_training.retraining.lessons import lessons_of
from filterd_training.retraining.versions import activate_fitted
from filterd_training.sources.collecting import shown_survey
from filterd_training.sources.named import sources_from


def run_fit(arguments: Namespace) -> None:
    if arguments.out and arguments.state:
        raise FilterdError("pass --out to write a file or --state to activate the model, not both.")
    settings = load_settings(vars(arguments))
    state = State(settings.state)
    # Find out now, not after minutes of training, that the model cannot be saved.
    if arguments.out:
        require_writable(arguments.out, "--out")
    elif not arguments.dry_run:
        state.prepare()
    sources = sources_from(arguments, settings)
    with shown_survey(sources, show) as found:
        if arguments.dry_run:
            return
        offered = in_time_order(found.corpus())
    corpus = without_duplicates(offered)
    fitted = fit(
        corpus, arguments.learner, settings.max_false_positive_rate, settings.trusted_authserv_id
    )
    model_id, content = encode_model(fitted.description, fitted.table)
    if arguments.out:
        write_atomically(arguments.out, content)
        place = f"is saved as {arguments.out}"
    else:
        activate_fitted(state, model_id, content, sources, lessons_of(offered, corpus, fitted))
        place = f"is now active in {state.root}"
    show(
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
    corpus = read_mail(arguments, in_order=False, distinct=False)
    result = evaluate(model, corpus)
    if arguments.json:
        print(json.dumps({"model": model.id, **asdict(result), "skipped": len(corpus.skipped)}))
        return
    show(
        *report.sources("Tested on", corpus),
        *report.skipped(corpus),
        f"Model {model.id} ({model.learner}):",
        *report.figures(result),
    )
