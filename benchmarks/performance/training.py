"""Learning, from a few thousand messages up to all the corpora. Each fit is run once."""

import shutil
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from benchmarks.performance.corpora import labelled
from benchmarks.performance.trial import (
    FILTERD,
    TRAIN,
    Tables,
    Trial,
    teach_bogofilter,
    teach_rspamd,
)
from benchmarks.processes import Cost, cpu_seconds, run
from benchmarks.rspamd import running_rspamd
from filterd.feedback.labels import LABELS

_STEPS = (5000, 10_000, 20_000)
# A candidate that is refused has cost as much as one that is promoted.
_PROMOTED_OR_REFUSED = (0, 3)


def fit(trial: Trial) -> Tables:
    corpora, pool, folder = trial.corpora, trial.corpora.pooled, trial.new_folder()
    most = len(pool) * 100 // 101
    counts = [*(count for count in _STEPS if count < most), most]
    steps = [pool[start:end] for start, end in pairwise([0, *counts])]
    heading = ["messages", "CPU s", "ms a message", "wall s", "peak MiB"]
    peers = ["rspamd's CPU s", "of rspamd", "bogofilter's CPU s", "of bogofilter"]
    rows = [heading + peers * trial.peers]
    rspamd = trial.servers.enter_context(closing(_rspamd_seconds(trial, steps)))
    for count, step in zip(counts, steps, strict=True):
        state = ["--state", trial.new_folder() / "state"]
        full = run([TRAIN, "fit", "--data", corpora.copy(step, folder), *state])
        row = [f"{count:,}", f"{full.cpu:.1f}", f"{1000 * full.cpu / count:.2f}"]
        row += [f"{full.wall:.1f}", f"{full.mib:,.0f}"]
        if trial.peers:
            for cpu in (next(rspamd), teach_bogofilter(trial.new_folder(), pool[:count]).cpu):
                row += [f"{cpu:.1f}", f"{full.cpu / cpu:.2f}"]
        rows.append(row)
    new = pool[most:]
    for label in LABELS:
        if paths := labelled(new, label):
            run([FILTERD, "learn", f"--{label}", *state, *paths])
    runs = sorted((_retrain(trial, state[1]) for _ in range(trial.passes)), key=lambda r: r.cpu)
    again = runs[len(runs) // 2]
    row = [f"{len(new):,} to {most:,}", f"{again.cpu:.1f}", f"{again.wall:.1f}"]
    row += [f"{again.mib:,.0f}", f"{again.cpu / full.cpu:.2f}"]
    row.append(f"{runs[0].cpu / full.cpu:.2f}-{runs[-1].cpu / full.cpu:.2f}")
    return {
        "fit": rows,
        "retrain": [["new labels", "CPU s", "wall s", "peak MiB", "of `fit`", "range"], row],
    }


def _retrain(trial: Trial, state: Path) -> Cost:
    copy = shutil.copytree(state, trial.new_folder() / "state", symlinks=True)
    return run([TRAIN, "retrain", "--state", copy], fine=_PROMOTED_OR_REFUSED)


def _rspamd_seconds(trial: Trial, steps: Sequence[Sequence[Path]]) -> Generator[float]:
    """It learns a message at a time, so each step goes on from the last. Rules play no part."""
    total = 0.0
    with running_rspamd(trial.new_folder(), has_rules=False) as rspamd:
        for step in steps:
            before = cpu_seconds(rspamd.pids)
            teach_rspamd(rspamd, step)
            total += cpu_seconds(rspamd.pids) - before
            yield total
