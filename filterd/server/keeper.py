"""The daemon's process for labels. It takes reports, publishes the overlay and expires old mail."""

import logging
import mmap
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from itertools import product

from filterd.errors import FilterdError
from filterd.feedback.database import writing
from filterd.feedback.forgetting import DAY, expire, scrub
from filterd.feedback.labels import LABELS
from filterd.feedback.publishing import publish_overlay
from filterd.feedback.recording import record_report
from filterd.feedback.report import Report
from filterd.feedback.spool import drain
from filterd.feedback.store import LabelStore, open_store
from filterd.feedback.tally import count_delivered
from filterd.server.counters import PROTOCOLS, Counters
from filterd.server.logs import quoted
from filterd.server.owner import store_owner
from filterd.server.reload import ModelWatch
from filterd.server.reports import ReportListener
from filterd.server.settings import Settings
from filterd.server.supervisor import TICK_SECONDS
from filterd.state import State

log = logging.getLogger(__name__)

_CHORE_SECONDS = 1.0
_RETRY_SECONDS = 10.0
_EXPIRY_SECONDS = 3600.0


class Keeper:
    """With `learn_server` set, another daemon owns the store, and this only forwards to it."""

    def __init__(self, settings: Settings) -> None:
        self.state, self.owner = State(settings.state), store_owner(settings)
        address = settings.learn_listen
        self._listener = ReportListener(address, settings) if address else None
        shared = self._listener and self._listener.spool
        self.spools = [self.state.spool, *([shared] if shared else [])]
        self._retention = settings.retention_days * DAY
        self._has_news, self._expiry_due = True, 0.0
        self._one_writer = threading.Lock()
        self._unwritten = Counter[str]()
        # In shared memory, so that this process's successor counts no message again.
        self._seen = memoryview(mmap.mmap(-1, 8)).cast("q")

    def prepare(self) -> None:
        if self._listener:
            self._listener.prepare()

    def run(self, counters: Counters, watch: ModelWatch, carry_on: Callable[[], bool]) -> None:
        if self._listener:
            # Each system call of a report would wait 5 ms for the thread that builds the overlay.
            sys.setswitchinterval(0.0002)
            self._listener.start(self._record)
        due, is_wanted = 0.0, True
        while is_wanted:
            time.sleep(TICK_SECONDS)
            self._count_judged(counters, watch.model.id)
            is_wanted = carry_on()
            if time.monotonic() >= due or not is_wanted:
                due = self._do_chores() + time.monotonic()

    def count_the_last(self, counters: Counters, model_id: str) -> None:
        """Workers finish the mail on its way after this process has stopped."""
        self._count_judged(counters, model_id)
        if self._unwritten and not self.owner:
            try:
                with open_store(self.state.labels) as store:
                    self._write_judged(store)
            except (FilterdError, OSError) as error:
                log.error("could not count the last messages: %s", error)

    def _do_chores(self) -> float:
        """Return how long to rest."""
        try:
            for spool in self.spools:
                deliver = self.owner.send if self.owner else self._record
                drain(spool, deliver, lambda text: log.warning(quoted(text)), _CHORE_SECONDS)
            if not self.owner:
                self._keep_store()
        except (FilterdError, OSError) as error:
            log.error("labels must wait: %s", error)
            return _RETRY_SECONDS
        return _CHORE_SECONDS

    def _record(self, report: Report) -> str:
        with self._one_writer, open_store(self.state.labels) as store:
            outcome = record_report(store, report, self.state.keyring())
        self._has_news = True
        log.info("report from %s: %s", quoted(report.reporter), outcome)
        return outcome

    def _count_judged(self, counters: Counters, model_id: str) -> None:
        """Label coverage needs to know how much mail each model has judged, restarts or not."""
        total = int(sum(counters.total("messages", *key) for key in product(LABELS, PROTOCOLS)))
        self._unwritten += {model_id: total - self._seen[0]}
        self._seen[0] = total

    def _write_judged(self, store: LabelStore) -> None:
        with writing(store.database):
            count_delivered(store.database, self._unwritten)
        self._unwritten.clear()

    def _keep_store(self) -> None:
        is_expiry_due = time.monotonic() >= self._expiry_due
        if not (self._unwritten or self._has_news or is_expiry_due):
            return
        with open_store(self.state.labels) as store:
            self._write_judged(store)
            if is_expiry_due:
                self._has_news = True
                if count := self._retention and expire(store, time.time() - self._retention):
                    log.info("deleted %d labelled messages that are past retention_days", count)
                else:
                    scrub(store)
                    self._expiry_due = time.monotonic() + _EXPIRY_SECONDS
            if self._has_news:
                self._has_news = False
                try:
                    publish_overlay(store, self.state.overlay)
                except FilterdError, OSError:
                    self._has_news = True
                    raise
