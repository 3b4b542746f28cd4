"""The daemon on real mail, and what follows for a large site."""

import math
import statistics
from collections.abc import Iterator, Sequence

from benchmarks.page import Row
from benchmarks.performance import contenders
from benchmarks.performance.contenders import Contender, Pass, median_pass, take_turns
from benchmarks.performance.corpora import as_sent
from benchmarks.performance.trial import Tables, Trial

_REUSED, _SINGLY = "filterd, SMTP", "filterd, SMTP, a connection a message"
_RULES, _BAYES, _SPAMPD = "rspamd, rules and Bayes", "rspamd, Bayes only", "spampd"
_PEERS = {_RULES: "rspamd", _BAYES: "Bayes only", _SPAMPD: "spampd"}

# docs/performance.md states these assumptions.
_PEAK_PER_SECOND = 3 * 100_000_000 / 86_400
_BUSY = 0.5
_CORES_A_HOST = 8


def proxy(trial: Trial) -> Tables:
    mail, field = as_sent(trial.corpora.test), _field(trial)
    if trial.peers:
        field += [contenders.rspamd(trial, _BAYES, False), contenders.spampd(trial, _SPAMPD)]
    field.append(contenders.floor(trial))
    return {"proxy": list(_costs(mail, take_turns(field, mail, trial.passes)))}


def recent(trial: Trial) -> Tables:
    mail = as_sent(trial.corpora.recent)
    field = [*_field(trial), contenders.floor(trial)]
    results = take_turns(field, mail, trial.passes)
    return {"recent": list(_costs(mail, results)), "site": list(_site(mail, results))}


def _field(trial: Trial) -> list[Contender]:
    return [
        contenders.filterd(trial, _REUSED, "smtp"),
        contenders.filterd(trial, _SINGLY, "smtp", singly=True),
        contenders.filterd(trial, "filterd, SMTP, 100 reports in force", "smtp", reports=50),
        contenders.filterd(trial, "filterd, milter", "milter"),
        contenders.filterd(trial, "filterd, spamd, a connection a message", "spamd"),
        *([contenders.rspamd(trial, _RULES)] if trial.peers else []),
    ]


def _costs(mail: Sequence[bytes], results: dict[str, list[Pass]]) -> Iterator[Row]:
    peers = [name for name in _PEERS if name in results]
    what = f"{len(mail):,} messages of {statistics.mean(map(len, mail)) / 1000:.1f} KB"
    shares = [f"of {_PEERS[name]}" for name in peers]
    yield [what, "CPU ms a message", "range", "messages/s", "MiB", *shares]
    for name, passes in results.items():
        cpu, rate, mib = median_pass(passes)
        spread = f"{min(passes).cpu_ms:.2f}-{max(passes).cpu_ms:.2f}"
        shares = [
            f"1/{median_pass(results[peer]).cpu_ms / cpu:.1f}" if name.startswith("filterd") else ""
            for peer in peers
        ]
        yield [name, f"{cpu:.2f}", spread, f"{rate:,.0f}", f"{mib:.0f}", *shares]


def _site(mail: Sequence[bytes], results: dict[str, list[Pass]]) -> Iterator[Row]:
    gigabits = _PEAK_PER_SECOND * statistics.mean(map(len, mail)) * 8 / 1e9
    what = f"at {_PEAK_PER_SECOND:,.0f} messages/s, {gigabits:.1f} Gbit/s"
    yield [what, "busy cores", "workers", "hosts", "GiB a host, at most"]
    for name in (_REUSED, _SINGLY, _RULES):
        if name in results:
            cpu, _rate, mib = median_pass(results[name])
            cores = _PEAK_PER_SECOND * cpu / 1000
            workers = math.ceil(cores / _BUSY)
            hosts = math.ceil(workers / _CORES_A_HOST) + 1
            gib = "" if name == _RULES else f"{_CORES_A_HOST * mib / 1024:.1f}"
            yield [name, f"{cores:.1f}", str(workers), str(hosts), gib]
