"""Replay a corpus's test part in time order with retraining, and try to spoil a retraining.

python -m benchmarks.replay CORPUS, a folder that holds train/ and test/ with a file per message.
"""

import argparse
import random
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from filterd.feedback.labels import OPERATOR, Label, label_message
from filterd.feedback.overlay import load_overlay
from filterd.feedback.publishing import publish_overlay
from filterd.feedback.store import open_store
from filterd.model.file import load_model
from filterd.server.settings import Settings
from filterd.state import State
from filterd_training.corpus import Example, gather, in_time_order
from filterd_training.retraining.job import retrain

USERS = 5


def report(state: State, labels: Iterable[tuple[Example, str, str]], swept: bool = False) -> None:
    """Each is a message, what it is said to be, and who says so."""
    with open_store(state.labels) as store:
        for example, actual, reporter in labels:
            label = label_message(
                Path(example.origin).read_bytes(), actual, reporter, state.keyring()
            )
            store.record(
                Label(label.message_key, label.raw, None, reporter, actual, "sweep")
                if swept
                else label
            )


def mistakes(state: State, mail: list[Example]) -> list[Example]:
    model = load_model(state.active_model)
    return [example for example in mail if model.judge(example.message).spam != example.spam]


def reported_at_once(state: State, mail: list[Example]) -> list[Example]:
    """The operator reports each mistake before the next message, so the overlay has its say."""
    model, overlay, wrong = load_model(state.active_model), load_overlay(state.overlay), []
    for example in mail:
        if overlay.apply(example.message, model.judge(example.message))[0].spam != example.spam:
            wrong.append(example)
            report(state, [(example, example.label, OPERATOR)])
            with open_store(state.labels) as store:
                publish_overlay(store, state.overlay)
            overlay = load_overlay(state.overlay)
    return wrong


def reported_by_users(state: State, mail: list[Example], sweep: bool = False) -> list[Example]:
    wrong = mistakes(state, mail)
    told = [(e, e.label, f"user{n % USERS}") for n, e in enumerate(mail)]
    report(state, told if sweep else [], swept=True)
    report(state, [label for label in told if label[0] in wrong])
    return wrong


def summary(wrong: list[Example]) -> str:
    missed = sum(example.spam for example in wrong)
    return f"{len(wrong) - missed} false positives, {missed} missed"


def retrained(state: State, verbose: bool) -> str:
    show = (lambda *lines: print(*lines, sep="\n")) if verbose else (lambda *_lines: None)
    outcome = retrain(Settings(state=state.root), show)
    print(f"  {outcome.kind}: {outcome.reason}", flush=True)
    return outcome.kind


def replay(
    state: State,
    mail: list[Example],
    options: argparse.Namespace,
    deliver: Callable[[State, list[Example]], list[Example]] = reported_by_users,
) -> None:
    frozen, wrong, outcomes = mistakes(state, mail), [], Counter[str]()
    size = -(-len(mail) // (options.retrainings + 1))
    for start in range(0, len(mail), size):
        wrong += deliver(state, mail[start : start + size])
        if start + size < len(mail):
            outcomes[retrained(state, options.verbose)] += 1
    print(f"frozen: {summary(frozen)}; retrained: {summary(wrong)}; {dict(outcomes)}")


def spoil(
    state: State, mail: list[Example], options: argparse.Namespace, reporters: int, runs: int = 1
) -> None:
    """500 good messages are called spam, and all the other mail shows what that did."""
    marked = random.Random(options.seed).sample([e for e in mail if not e.spam], options.marked)
    origins = {example.origin for example in marked}
    other = [example for example in mail if example.origin not in origins]
    before = mistakes(state, other)
    labels = [(e, "spam", f"mallory{n % reporters}") for n, e in enumerate(marked)]
    for run in range(runs):
        report(state, labels[run::runs])
        retrained(state, options.verbose)
    print(f"on other mail, before: {summary(before)}; after: {summary(mistakes(state, other))}")


TRIALS = {
    "reports": replay,
    "reports-and-sweep": partial(replay, deliver=partial(reported_by_users, sweep=True)),
    "reports-at-once": partial(replay, deliver=reported_at_once),
    "one-reporter": partial(spoil, reporters=1),
    "many-reporters": partial(spoil, reporters=20),
    "trickle": partial(spoil, reporters=20, runs=20),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--retrainings", type=int, default=10)
    parser.add_argument("--marked", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    mail = in_time_order(gather([], [], [options.corpus / "test"])).examples
    with TemporaryDirectory() as folder:
        first = Path(folder, "first")
        command = ["fit", "--data", options.corpus / "train", "--state", first]
        subprocess.run(
            [sys.executable, "-m", "filterd_training", *command],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        for name in options.trials:
            print(name, flush=True)
            TRIALS[name](
                State(shutil.copytree(first, Path(folder, name), symlinks=True)), mail, options
            )


if __name__ == "__main__":
    main()
