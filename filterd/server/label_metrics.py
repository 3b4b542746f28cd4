"""Series about labels. Only the store's owner exports its counts, so no host repeats them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from filterd.errors import FilterdError
from filterd.feedback.labels import LABELS, SOURCES
from filterd.feedback.retraining import RETRAINING_OUTCOMES, read_retraining
from filterd.feedback.spool import count_waiting
from filterd.feedback.store import Cell, open_store
from filterd.feedback.sweeping import LAST_SWEEP
from filterd.server.keeper import Keeper
from filterd.server.reload import ModelWatch

log = logging.getLogger(__name__)


def label_metrics(keeper: Keeper, watch: ModelWatch) -> Iterator[Metric]:
    yield _gauge(
        "overlay_entries",
        "Reported messages whose close copies get the reported verdict.",
        ["actual"],
        {(label,): size for label, size in watch.overlay.sizes.items()},
    )
    is_readable = True
    try:
        waiting = sum(map(count_waiting, keeper.spools))
        yield GaugeMetricFamily("filterd_spooled_reports", "Reports that wait.", waiting)
        if not keeper.owner:
            yield from _from_store(keeper.state.labels, watch.model.id)
            yield from _from_retraining(keeper.state.retraining)
    except (FilterdError, OSError) as error:
        # No series is better than a false zero.
        log.error("some series are missing: %s", error)
        is_readable = False
    yield GaugeMetricFamily("filterd_state_readable", "0 if series are missing.", is_readable)


def _from_store(path: Path, model_in_use: str) -> Iterator[Metric]:
    with open_store(path) as store:
        totals, swept_at = store.totals(), store.time_of(LAST_SWEEP)
    models = sorted({model_in_use, *totals.models})
    yield _gauge(
        "confusion_messages",
        "Labelled messages, by the verdict given at delivery and the later label.",
        Cell._fields,
        {key: totals.confusion[Cell(*key)] for key in product(models, LABELS, LABELS)},
    )
    yield _gauge(
        "judged_messages",
        "Messages that each model has judged on this host, across restarts.",
        ["model"],
        {(model,): totals.delivered[model] for model in models},
    )
    yield _gauge(
        "labelled_messages",
        "Messages in the label store, by their label and where it came from.",
        ["source", "actual"],
        {key: totals.sources[key] for key in product(SOURCES, LABELS)},
    )
    yield GaugeMetricFamily(
        "filterd_last_sweep_timestamp_seconds", "When a sweep last finished, or 0.", swept_at
    )


def _from_retraining(path: Path) -> Iterator[Metric]:
    last = read_retraining(path)
    runs = CounterMetricFamily("filterd_retrainings", "Runs of retrain.", labels=["outcome"])
    for outcome in RETRAINING_OUTCOMES:
        runs.add_metric([outcome], last.runs.get(outcome, 0))
    yield runs
    yield _gauge(
        "last_retraining_timestamp_seconds",
        "When the last retraining ended, under its outcome. The other outcomes have 0.",
        ["outcome"],
        {(name,): last.time * (name == last.outcome) for name in RETRAINING_OUTCOMES},
    )


def _gauge(
    name: str, meaning: str, labels: Sequence[str], values: Mapping[tuple[str, ...], float]
) -> Metric:
    family = GaugeMetricFamily(f"filterd_{name}", meaning, labels=labels)
    for key, value in values.items():
        family.add_metric(key, value)
    return family
