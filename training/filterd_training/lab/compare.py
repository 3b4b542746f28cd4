"""`filterd-train compare`: rank recipes by learners on the same splits of the user's mail."""

import json
from argparse import Namespace
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import joblib

from filterd.errors import FilterdError
from filterd.extras import require
from filterd.files import write_atomically
from filterd.server.settings import load_settings
from filterd_training import report
from filterd_training.arrays import Labels
from filterd_training.cluster import LEAST_TASKS, on_cluster
from filterd_training.lab import summary
from filterd_training.lab.embeddings import encoder
from filterd_training.lab.flags import COMPARED_RECIPES, REPORT
from filterd_training.lab.ranking import rank
from filterd_training.lab.recipes import LabRecipe, load_recipe
from filterd_training.lab.splits import Split, split_at_random, split_by_time
from filterd_training.lab.steps import Reader
from filterd_training.lab.trials import Bench
from filterd_training.learners import LAB_LEARNERS
from filterd_training.outputs import read_mail, require_writable, show

# Each job holds its own copy of the mail and its features.
_JOBS = 2
# The report quotes mail.
_PRIVATE = 0o600


def run_compare(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    budget = settings.max_false_positive_rate
    page = _report_path(arguments)
    recipes = _recipes(
        [*chain(*arguments.recipe or [COMPARED_RECIPES])], settings.trusted_authserv_id
    )
    learners = list(dict.fromkeys(chain(*arguments.learner or [LAB_LEARNERS])))
    is_random = _is_random(arguments)
    with on_cluster(arguments.scheduler) as tasks:
        jobs = arguments.jobs or tasks or min(_JOBS, joblib.cpu_count())
        jobs = max(jobs, LEAST_TASKS) if tasks else jobs
        corpus = read_mail(
            arguments, in_order=not is_random, distinct=not arguments.keep_duplicates
        )
        bench = Bench(corpus.examples, Reader().transform(arguments.text), jobs)
        splits, method = _splits(bench.spam, arguments, is_random)
        trials = bench.compare(recipes, learners, splits)
        results = rank(trials, bench.spam, budget, arguments.rank_by)
        notes = list(summary.left_out(trials))
        if not results:
            raise FilterdError(f"nothing could be trained. {notes[0]}")
        command = summary.fit_command(results, arguments)
        records = [summary.record(*each, arguments.text) for each in enumerate(results, 1)]
        notes = [*summary.legend(budget), *notes]
        if page:
            from filterd_training.lab.page import render

            html = render(bench, results, [method, *notes], arguments.text, command)
            write_atomically(page, html, _PRIVATE)
            whole = {"method": method, "notes": notes, "fit": command, "candidates": records}
            content = json.dumps(whole, indent=1).encode() + b"\n"
            write_atomically(page.with_suffix(".json"), content, _PRIVATE)
    if arguments.json:
        print(*map(json.dumps, records), sep="\n")
        return
    show(*report.sources("Compared on", corpus), *report.skipped(corpus), method, "")
    show(*summary.aligned(summary.ranked_table(results)), "", *notes)
    for place, text in enumerate(arguments.text):
        show("", f"Verdicts on: {text}", *summary.aligned(summary.verdict_table(results, place)))
    if page:
        show("", f"Wrote {page} and {page.with_suffix('.json')}. The report quotes your mail.")
    if command:
        show("", "To serve the best that the daemon can:", f"  {command}")
    else:
        show("", "The daemon can serve none of these: it takes linear learners on words.")


def _report_path(arguments: Namespace) -> Path | None:
    page: Path | None = arguments.report
    if arguments.no_report or (arguments.json and not page):
        return None
    page = page or REPORT
    require("the report, unless you pass --no-report,", "wordcloud")
    require_writable(page, "--report", arguments)
    if page.suffix.lower() not in (".html", ".htm"):
        raise FilterdError(f"{page} does not end in .html. Pass another --report.")
    require_writable(page.with_suffix(".json"), "--report", arguments)
    return page


def _recipes(names: Sequence[str], trusted_authserv_id: str | None) -> list[LabRecipe]:
    loaded = [load_recipe(name, trusted_authserv_id) for name in names]
    recipes = {recipe.name: recipe for recipe in loaded}
    for recipe in recipes.values():
        if recipe.training.features == "sentences":
            encoder(recipe.training.sentence_model)  # Fetch it once, not in every job.
    return list(recipes.values())


def _is_random(arguments: Namespace) -> bool:
    needs_chance = arguments.seed is not None or arguments.repeats > 1
    if needs_chance and arguments.split == "time":
        raise FilterdError("--seed and --repeats are for --split random.")
    return bool(needs_chance or arguments.split == "random")


def _splits(spam: Labels, arguments: Namespace, is_random: bool) -> tuple[list[Split], str]:
    size, first = arguments.test_size, arguments.seed or 0
    if is_random:
        seeds = range(first, first + arguments.repeats)
        splits = [split_at_random(spam, size, seed) for seed in seeds]
        way = "chosen at random" + (f"; means of {len(seeds)} splits" if len(seeds) > 1 else "")
    else:
        splits, way = [split_by_time(spam, size)], "the newest of each class"
    return splits, (
        f"Trained on {len(splits[0].train):,} messages and tested on {len(splits[0].test):,}"
        f" ({way}). Ranked by {arguments.rank_by}."
    )
