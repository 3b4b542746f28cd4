"""Each table is a function of the corpora, and yields its rows with the heading first."""

import csv
import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.accuracy import filters
from benchmarks.accuracy.disguises import DISGUISES, good_words
from benchmarks.accuracy.filters import Files, Judged, judged, run_peer
from benchmarks.model import fitted_model
from benchmarks.page import Row
from filterd import Model, load_model
from filterd.message.reader import Message, read_message, text_as_message
from filterd_training.corpus import gather, in_time_order, without_duplicates
from filterd_training.evaluation import tally
from filterd_training.figures import FALSE_POSITIVE_RATES, caught_name, measure
from filterd_training.fitting import fit

DRAWS, DRAWN = 10, 100
_PEERS = {
    "bogofilter": filters.bogofilter,
    "rspamd": filters.rspamd,
    "SpamAssassin": filters.spamassassin,
}
_HEADING = "1-AUC", "caught at 0", "at 0.1%", "at 1%", "false positives", "spam caught"


def ranking(corpora: Sequence[Path], peers: bool) -> Iterator[Row]:
    yield "corpus", "filter", *_HEADING
    results: dict[str, list[Judged]] = {"filterd": [], "bogofilter": []}
    for corpus in corpora:
        train, test = Files.below(corpus / "train"), Files.below(corpus / "test")
        found = {"filterd": _judge(_model(corpus / "train"), test)}
        for name, peer in _PEERS.items():
            # The others' rules need headers, and would flag all that Enron has left of them.
            if peers and (name == "bogofilter" or b"from" in _read(test.ham[0]).headers):
                found[name] = run_peer(peer, train, test)
        for name, result in found.items():
            results.get(name, []).append(result)
            yield corpus.name, name, *_figures([result])
    for name, each in results.items():
        enron = [r for c, r in zip(corpora, each, strict=False) if c.name.startswith("enron")]
        for title, chosen in (("Enron, mean and sum", enron), ("all, mean and sum", each)):
            if len(chosen) > 1:
                yield f"**{title}**", name, *_figures(chosen)


def small(corpora: Sequence[Path], peers: bool) -> Iterator[Row]:
    yield "filter", "1-AUC", "false positives", "spam caught"
    results: dict[str, list[Judged]] = {}
    for corpus in corpora:
        whole, test = Files.below(corpus / "train"), Files.below(corpus / "test")
        for chance in map(random.Random, range(DRAWS)):
            train = Files(*(sorted(chance.sample(paths, DRAWN)) for paths in whole))
            model = fit(without_duplicates(in_time_order(gather(*train, []))), "svm").model
            results.setdefault("filterd", []).append(_judge(model, test))
            if peers:
                result = run_peer(filters.bogofilter, train, test)
                results.setdefault("bogofilter", []).append(result)
    for name, each in results.items():
        counts = [tally(*result) for result in each]
        rates = [(c.one_minus_auc, c.false_positives / c.ham, c.caught / c.spam) for c in counts]
        yield name, *map("{:.{}%}".format, np.mean(rates, axis=0), (3, 2, 1), strict=True)


def disguised(corpora: Sequence[Path], _peers: bool) -> Iterator[Row]:
    yield "disguise", "still caught", "in the worst corpus"
    counts = np.zeros((len(corpora), len(DISGUISES), 2), int)
    for corpus, own in zip(corpora, counts, strict=True):
        model, chance = _model(corpus / "train"), random.Random(0)
        texts = [_read(path).text for path in Files.below(corpus / "train").ham[::10]]
        for path in Files.below(corpus / "test").spam:
            if model.score(raw := path.read_bytes()).spam:
                words = good_words(texts, chance)
                own += [(model.score(each(raw, words)).spam, 1) for each in DISGUISES.values()]
    for name, (kept, caught) in zip(DISGUISES, counts.transpose(1, 2, 0), strict=True):
        yield name, _share(kept.sum(), caught.sum(), 1), f"{(kept / caught).min():.1%}"


def calibration(corpora: Sequence[Path], _peers: bool) -> Iterator[Row]:
    yield "probability", "messages", "mean probability", "really spam"
    said, spam = np.transpose(
        [
            (_model(corpus / "train").judge(_read(path)).probability, is_spam)
            for corpus in corpora
            for is_spam, paths in enumerate(Files.below(corpus / "test"))
            for path in paths
        ]
    )
    edges = 0, 0.01, 0.1, 0.5, 0.9, 0.99, 1
    bins = np.digitize(said, edges[1:-1])
    for found in np.unique(bins):
        among = bins == found
        means = [f"{values[among].mean():.2%}" for values in (said, spam)]
        yield f"{edges[found]:.0%} to {edges[found + 1]:.0%}", f"{among.sum():,}", *means


def sms(table: Path) -> Iterator[Row]:
    yield _HEADING
    with table.open(encoding="latin-1", newline="") as file:
        rows = [row[:2] for row in csv.reader(file)][1:]
    train, test = train_test_split(rows, test_size=0.3, random_state=42)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "train.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("label", "text"), *train])
        model = _model(path)
    verdicts = [model.score(text_as_message(text)) for _label, text in test]
    columns = [(row[0] == "spam", v.spam, v.score) for row, v in zip(test, verdicts, strict=True)]
    yield _figures([Judged(*map(np.array, zip(*columns, strict=True)))])


@cache
def _model(train: Path) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        return load_model(fitted_model(train, Path(folder)))


@cache
def _read(path: Path) -> Message:
    return read_message(path.read_bytes())


def _judge(model: Model, test: Files) -> Judged:
    verdicts = [model.judge(_read(path)) for path in test.all()]
    return judged(test, [(verdict.score, verdict.spam) for verdict in verdicts])


def _figures(results: Sequence[Judged]) -> Row:
    found = [measure(tally(*each), each.spam, each.scores) for each in results]
    names = ["one_minus_auc", *map(caught_name, FALSE_POSITIVE_RATES)]
    auc, *caught = [np.mean([each[name].value for each in found]) for name in names]
    sums = tally(*map(np.concatenate, zip(*results, strict=True)))
    default = _share(sums.false_positives, sums.ham, 2), _share(sums.caught, sums.spam, 1)
    return f"{auc:.3%}", *map("{:.1%}".format, caught), *default


def _share(count: int, total: int, digits: int) -> str:
    return f"{count:,} of {total:,} ({count / total:.{digits}%})"
