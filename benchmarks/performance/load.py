"""How workers share the mail and the memory, and how long a message waits."""

import random
import statistics
from collections.abc import Callable, Sequence
from itertools import accumulate

from benchmarks.performance import contenders
from benchmarks.performance.clients import SMTP
from benchmarks.performance.contenders import (
    Contender,
    fresh_filterd,
    median_pass,
    send_all,
    take_turns,
)
from benchmarks.performance.corpora import as_sent
from benchmarks.performance.trial import Tables, Trial
from benchmarks.processes import own_mib, total_mib

_TIME_TO_CONNECT = 0.1


def workers(trial: Trial) -> Tables:
    encoded = list(map(SMTP.encode, as_sent([*trial.corpora.test, *trial.corpora.recent])))
    rows = [["two workers", "share of the mail", "a worker's own MiB", "the whole daemon's MiB"]]
    for name, client in {
        "connections reused": SMTP,
        "a connection a message": SMTP.singly(),
    }.items():
        with fresh_filterd(trial, len(encoded), workers=2) as daemon:
            warm_up = daemon.scored()
            send_all(client, daemon.port, encoded)
            scored = daemon.scored() - warm_up
            shares = " and ".join(f"{n / scored.total():.0%}" for _, n in scored.most_common())
            own, total = max(map(own_mib, scored)), total_mib([daemon.pid])
        rows.append([name, shares, f"{own:.0f}", f"{total:.0f}"])
    return {"workers": rows}


def latency(trial: Trial) -> Tables:
    mail = as_sent(trial.corpora.test)
    proxy = contenders.filterd(trial, "through filterd", "smtp")
    floor = contenders.floor(trial)
    rate = median_pass(take_turns([proxy], mail, trial.passes)[proxy.name]).per_second / 2
    encoded = list(map(SMTP.encode, mail))
    chance, rows = random.Random(0), [[f"ms, at {rate:,.0f} messages/s", "median", "90%", "99%"]]
    gaps: dict[str, Callable[[], float]] = {
        "at random": lambda: chance.expovariate(rate),
        "evenly spaced": lambda: 1 / rate,
    }
    for arrivals, gap in gaps.items():
        passes = []
        for _ in range(trial.passes):
            due = list(accumulate([gap() for _ in encoded], initial=_TIME_TO_CONNECT))
            passes.append([_percentiles(contender, encoded, due) for contender in (proxy, floor)])
        through, straight = (
            list(map(statistics.median, zip(*each, strict=True)))
            for each in zip(*passes, strict=True)
        )
        added = [ours - theirs for ours, theirs in zip(through, straight, strict=True)]
        for name, row in {proxy.name: through, floor.name: straight, "added": added}.items():
            rows.append([f"{arrivals}, {name}", *(f"{ms:.2f}" for ms in row)])
    return {"latency": rows}


def _percentiles(contender: Contender, encoded: Sequence[bytes], due: list[float]) -> list[float]:
    with contender.start(len(encoded)) as target:
        cuts = statistics.quantiles(send_all(SMTP, target.port, encoded, due=due), n=100)
    return [1000 * cuts[percent - 1] for percent in (50, 90, 99)]
