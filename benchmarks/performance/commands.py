"""The commands, start-up included."""

import statistics
import sys
from collections.abc import Callable, Mapping
from functools import partial
from itertools import cycle

from benchmarks.performance.trial import FILTERD, Tables, Trial, listing
from benchmarks.processes import Cost, run
from filterd.feedback.labels import LABELS

_MANY = 20_000
# These are short, so they can be repeated more often.
_STARTS_A_PASS = 3


def check(trial: Trial) -> Tables:
    corpora, learnt = trial.corpora, set(trial.corpora.train)
    sets = {
        "of all the corpora": [path for path in corpora.pooled if path not in learnt][:_MANY],
        "of the test mail": corpora.test,
        "of the recent mail": corpora.recent,
    }
    heading = ["messages", "CPU s", "ms a message", "peak MiB"]
    rows = [heading + ["bogofilter's CPU s", "of bogofilter"] * trial.peers]
    for name, paths in sets.items():
        folder = corpora.copy(paths, trial.new_folder())
        folders = [folder / label for label in LABELS]
        jobs = {"filterd": partial(run, [FILTERD, "check", "--state", trial.new_state(), *folders])}
        if trial.peers:
            names = listing(sorted(folder.glob("*/*")), folder)
            jobs["bogofilter"] = partial(run, [*trial.bogofilter, "-b"], names)
        ours, *peers = _in_turns(jobs, trial.passes).values()
        row = [f"{len(paths):,} {name}", f"{ours.cpu:.2f}", f"{1000 * ours.cpu / len(paths):.2f}"]
        shares = [f"{cell:.2f}" for peer in peers for cell in (peer.cpu, ours.cpu / peer.cpu)]
        rows.append([*row, f"{ours.mib:.0f}", *shares])
    return {"check": rows}


def startup(trial: Trial) -> Tables:
    state, mail = ["--state", trial.new_state()], cycle(trial.corpora.test)
    jobs = {'`python -c "import numpy"`': partial(run, [sys.executable, "-c", "import numpy"])}
    for words in ("check", "explain", "pipe", "learn --spam", "status"):
        command = [FILTERD, *words.split(), *state]
        jobs[f"`filterd {words}`"] = lambda command=command: run(command, next(mail))
    costs = _in_turns(jobs, _STARTS_A_PASS * trial.passes)
    numpy = next(iter(costs.values()))
    rows = [
        [name, f"{cost.cpu:.2f}", f"{cost.wall:.2f}", f"{cost.wall / numpy.wall:.1f}"]
        for name, cost in costs.items()
    ]
    return {"startup": [["", "CPU s", "wall s", "times numpy's wall"], *rows]}


def _in_turns(jobs: Mapping[str, Callable[[], Cost]], passes: int) -> dict[str, Cost]:
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(passes)]
    return {
        name: Cost(*map(statistics.median, zip(*(costs[name] for costs in rounds), strict=True)))
        for name in jobs
    }
