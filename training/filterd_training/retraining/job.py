"""One retraining, from reading the mail to the swap."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from filterd.errors import FilterdError
from filterd.feedback.labels import LABELS
from filterd.feedback.store import open_store
from filterd.files import exists
from filterd.mailboxes.accounts import is_url
from filterd.mailboxes.stored import Skipped
from filterd.model.scoring import STARTER_LEARNER, Model
from filterd.server.settings import Settings
from filterd.state import State
from filterd_training import report
from filterd_training.corpus import Corpus
from filterd_training.lab.recipes import DEFAULT, load_recipe
from filterd_training.method import Method
from filterd_training.retraining.blame import find_blame
from filterd_training.retraining.candidate import Candidate
from filterd_training.retraining.influence import find_capped
from filterd_training.retraining.lessons import Lessons, Opinion
from filterd_training.retraining.outcome import Outcome, save_outcome
from filterd_training.retraining.versions import Record, Versions, locked
from filterd_training.sources.collecting import Survey, survey
from filterd_training.sources.named import Sources, credentials_from
from filterd_training.sources.shelves import store_shelf

Show = Callable[..., None]


def retrain(
    settings: Settings,
    show: Show,
    force: bool = False,
    resume: bool = False,
    scheduler: str | None = None,
) -> Outcome:
    """`force` skips the tests. `resume` takes in the labels that a rollback set aside."""
    state = State(settings.state)
    state.prepare()
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(state.root / "retraining.lock", wait=False))
        except BlockingIOError:
            raise FilterdError(
                f"another retraining is running in {state.root}. Wait for it."
            ) from None
        try:
            outcome = _run(settings, Versions(state), show, force, resume, scheduler)
        except Exception as error:
            save_outcome(state, Outcome("failed", str(error) or repr(error)))
            raise
        save_outcome(state, outcome)
    return outcome


def _run(
    settings: Settings,
    versions: Versions,
    show: Show,
    force: bool,
    resume: bool,
    scheduler: str | None,
) -> Outcome:
    with versions.changing():
        active = versions.in_force()
        record = versions.record(active.id)
        set_aside = set() if resume else versions.set_aside()
    sources, lessons = _sources(settings, active, record), record.lessons if record else {}
    method = _method(active, settings)
    with _surveyed(sources, versions.state) as found:
        mail = method.read(found, scheduler, show, active.description.recipe)
    opinion = Opinion(active, lessons, mail.examples)
    offered = _without_set_aside(_capped(mail, opinion, lessons, show), set_aside, show)
    candidate = Candidate(offered, active, opinion, method, record, forced=force)
    show(*report.sources("Found", candidate.corpus), *report.skipped(candidate.corpus))
    if not force and (outcome := _objection(candidate, lessons, sources.limit, show)):
        return outcome
    model_id, content = candidate.encoded
    made = Record("retrain", sources, candidate.lessons, candidate.standing)
    with versions.changing():
        if versions.in_force().id != active.id:
            raise FilterdError("the active model was changed meanwhile. Run retrain again.")
        versions.install(model_id, content, made)
    if model_id == active.id:
        return Outcome("unchanged", "the new labels give the same model", model_id)
    if candidate.has_reused:
        show("Little has changed since the last validation, so its scores were used again.")
    show(
        "Refitted on all of it. On mail it had not seen:",
        *report.figures(candidate.fitted.validation),
    )
    reason = "it was forced" if force else "it was not significantly worse"
    return Outcome("promoted", f"{reason}, and replaces {active.id}", model_id)


def _objection(candidate: Candidate, lessons: Lessons, limit: int, show: Show) -> Outcome | None:
    if lessons and not candidate.changes:
        return Outcome("unchanged", "there is nothing new to learn")
    if shortage := candidate.shortage(limit):
        return (
            _refusal(candidate, shortage, "", show) if lessons else Outcome("unchanged", shortage)
        )
    faults: list[str] = []
    for comparison in candidate.comparisons():
        show(*comparison.describe())
        faults += comparison.faults()
    worn: list[str] = []
    if anchored := candidate.against_anchors():
        show(*anchored.describe())
        worn += anchored.faults()
    if faults or worn:
        return _refusal(candidate, (faults or worn)[-1], candidate.encoded[0], show, bool(worn))
    return None


def _refusal(
    candidate: Candidate, fault: str, model_id: str, show: Show, is_worn: bool = False
) -> Outcome:
    blame = find_blame(candidate.corpus.examples, candidate.opinion, is_worn)
    show(*blame.describe())
    if names := ", ".join(blame.names()[:3]):
        fault += f"; the most disputed labels are from {names}"
    return Outcome("refused", fault, model_id)


def _sources(settings: Settings, active: Model, record: Record | None) -> Sources:
    if record:
        is_set = settings.max_training_messages != Settings().max_training_messages
        return msgspec.structs.replace(
            record.sources,
            limit=settings.max_training_messages if is_set else record.sources.limit,
            credentials=credentials_from(settings, record.sources.credentials),
        )
    if active.learner == STARTER_LEARNER:
        return Sources(settings.max_training_messages)
    raise FilterdError(
        f"the folders that made the active model {active.id} are not known."
        " Run filterd-train fit once, without --out, and they are remembered."
    )


@contextmanager
def _surveyed(sources: Sources, state: State) -> Iterator[Survey]:
    for location in sources.locations:
        if not is_url(location) and not exists(Path(location)):
            raise FilterdError(
                f"cannot read {location}, which the active model learnt from: No such file or"
                " directory. Put it back, or run filterd-train fit on the folders as they are now."
            )
    with (
        open_store(state.labels) as store,
        survey(sources, [store_shelf(store)], state.features) as found,
    ):
        if not sources.locations and not any(found.census.counts.values()):
            raise FilterdError(
                f"{state.root} has no labels, and remembers no folders."
                " Run filterd-train fit --mailbox PATH first."
            )
        yield found


def _capped(mail: Corpus, opinion: Opinion, lessons: Lessons, show: Show) -> Corpus:
    left_out = set()
    for capped in find_capped(mail.examples, opinion, lessons):
        left_out |= {id(example) for example in capped.left_out}
        show(
            f"Capped {capped.reporter}, who alone calls {capped.doubtful:,} messages"
            f" {LABELS[capped.spam]} that the active model is sure are not:"
            f" {len(capped.left_out):,} labels are left out."
        )
    return _without(mail, left_out, "over one reporter's cap")


def _without_set_aside(mail: Corpus, set_aside: set[tuple[str, bool]], show: Show) -> Corpus:
    left_out = {id(e) for e in mail.examples if (e.gist.digest, e.spam) in set_aside}
    if left_out:
        show(f"A rollback set {len(left_out):,} labels aside. To use them again, pass --resume.")
    return _without(mail, left_out, "set aside by a rollback")


def _without(mail: Corpus, left_out: set[int], reason: str) -> Corpus:
    skipped = [Skipped(e.origin, reason) for e in mail.examples if id(e) in left_out]
    return Corpus([e for e in mail.examples if id(e) not in left_out], mail.skipped + skipped)


def _method(active: Model, settings: Settings) -> Method:
    """The choices that made the active model."""
    if active.learner != STARTER_LEARNER:
        return Method.like(active.description)
    recipe = load_recipe(DEFAULT, settings.trusted_authserv_id)
    return Method(recipe, "svm", settings.max_false_positive_rate)
