"""Each filter learns from some files, and gives other files a score and its default verdict."""

import json
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.processes import HOST, free_port, server
from benchmarks.rspamd import running_rspamd
from filterd_training.arrays import Floats, Labels


class Files(NamedTuple):
    ham: Sequence[Path]
    spam: Sequence[Path]

    @classmethod
    def below(cls, folder: Path) -> Files:
        return cls(*(sorted((folder / label).iterdir()) for label in cls._fields))

    def all(self) -> list[Path]:
        return [*self.ham, *self.spam]


class Judged(NamedTuple):
    spam: Labels
    flagged: Labels
    scores: Floats


Answers = list[tuple[float, bool]]
Peer = Callable[[Files, Files, Path], Answers]


def judged(test: Files, answers: Answers) -> Judged:
    scores, flagged = map(np.array, zip(*answers, strict=True))
    return Judged(np.repeat([False, True], [len(test.ham), len(test.spam)]), flagged, scores)


def run_peer(peer: Peer, train: Files, test: Files) -> Judged:
    with tempfile.TemporaryDirectory() as folder:
        return judged(test, peer(train, test, Path(folder)))


def bogofilter(train: Files, test: Files, folder: Path) -> Answers:
    def run(flag: str, paths: Sequence[Path]) -> str:
        names = "".join(f"{path}\n" for path in paths)
        return _output(["bogofilter", "-C", "-e", "-d", folder, flag, "-b"], names.encode())

    run("-n", train.ham)
    run("-s", train.spam)
    scores = [float(line.split()[-1]) for line in run("-TT", test.all()).splitlines()]
    [cutoff] = re.findall(r"spam_cutoff\s*=\s*([\d.]+)", _output(["bogofilter", "-C", "-Q"]))
    return [(score, score >= float(cutoff)) for score in scores]


def rspamd(train: Files, test: Files, folder: Path) -> Answers:
    # Mixed, since it declines to learn what it is already sure of.
    lessons = [(label, path) for label, paths in train._asdict().items() for path in paths]
    random.Random(0).shuffle(lessons)
    with running_rspamd(folder) as peer:
        for label, path in lessons:
            peer.learn(label, path.read_bytes())
        replies = [peer.scan(path.read_bytes()).decode(errors="replace") for path in test.all()]
    found = map(json.loads, replies)
    return [(each["score"], each["action"] not in ("no action", "greylist")) for each in found]


def spamassassin(train: Files, test: Files, folder: Path) -> Answers:
    settings = [f"bayes_path {folder}/bayes", "bayes_auto_learn 0", "bayes_auto_expire 0"]
    # The report lists each rule's points: the total is rounded, and would make ties.
    settings += ["dns_available no", "clear_report_template", "report _TESTSSCORES(,)_"]
    options = ["--local", *[f"--cf={line}" for line in settings]]
    for label, paths in train._asdict().items():
        learn = ["sa-learn", *options, "-p", folder / "prefs", "--max-size=0", f"--{label}"]
        _output(["env", f"HOME={folder}", *learn, *paths])
    for path in (folder, *folder.iterdir()):
        shutil.chown(path, "nobody")
    port, answers = free_port(), []
    spamd = ["spamd", *options, "-x", "-u", "nobody", "-s", "stderr", f"--listen={HOST}:{port}"]
    with server(spamd, port, folder / "log"):
        for path in test.all():
            ask = ["spamc", "-x", "-R", "-s", 10**8, "-d", HOST, "-p", port]
            head, _, rules = _output(ask, path.read_bytes()).partition("\n")
            total, required = map(float, head.split("/"))
            answers.append((sum(map(float, re.findall(r"=([^,\s]+)", rules))), total >= required))
    return answers


def _output(command: Sequence[object], given: bytes = b"") -> str:
    done = subprocess.run(list(map(str, command)), input=given, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")
