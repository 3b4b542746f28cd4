"""Fit a model to a corpus, and validate it on the way."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from msgspec.structs import replace

from filterd.errors import FilterdError
from filterd.feedback.labels import LABELS
from filterd.model.features import STAGE_BITS, Features
from filterd.model.file import load_model
from filterd.model.recipe import DEFAULT_RECIPE, Recipe
from filterd.model.scoring import Description, Model, Table
from filterd.model.verdict import Calibration
from filterd.rate import DEFAULT_BUDGET
from filterd_training.arrays import Floats, Labels, Singles
from filterd_training.blending import Blend, Earlier
from filterd_training.calibration import (
    blend_threshold,
    calibrate,
    choose_threshold,
    class_scale,
    look_mislabelled,
)
from filterd_training.corpus import CONTRADICTED, Corpus, Example
from filterd_training.ensemble import Member, choose_shares, members_for
from filterd_training.evaluation import Evaluation, tally
from filterd_training.presence import Presence
from filterd_training.progress import track
from filterd_training.timeline import UNVALIDATED, Timeline, make_timeline
from filterd_training.weighting import Weighted, Weighting

# `finish` replaces it.
UNCALIBRATED = Calibration(0, 1, 1, 0)
LEAST_OF_EACH = 2
SIGNALS = "the starter's signals"
# On the blend's scale, where the median ham is -1 and the median spam is 1.
# A short opening says less, so it is discounted more.
OPENING_DISCOUNTS = (0.3, 0.27, 0.23, 0.2, 0.17, 0.13, *[0.1] * 9)
MOST_PULL = 0.25
# The signals' usual share is half its greatest with this many messages of the rarer class.
SIGNALS_FADE_AT = 100
SIGNALS_SHARE = 0.7
# With more mail or a smaller share, they are not worth the time that they add to every message.
SIGNALS_END_AT, _LEAST_SIGNALS_SHARE = 500, 0.05


@dataclass(frozen=True)
class Fitted:
    """`unseen_scores` has each example's score from the round that left it out, or NaN."""

    description: Description
    table: Table
    validation: Evaluation
    unseen_scores: Floats
    mislabelled: list[Example]
    blend: Blend | None = None
    pulls: Floats | None = None


@dataclass(frozen=True)
class _Round:
    """What was learnt without one fold: a row of coefficients, and a bias, for each member."""

    weighting: Weighting
    coefficients: Singles
    biases: Floats


def fit(
    corpus: Corpus,
    learner: str,
    max_false_positive_rate: float = DEFAULT_BUDGET,
    trusted_authserv_id: str | None = None,
    earlier: Earlier | None = None,
) -> Fitted:
    """The corpus is in time order and free of duplicates. `earlier` stands in for validation."""
    require_both_classes(corpus)
    examples, starter = corpus.examples, load_model()
    spam, timeline = np.array([example.spam for example in examples]), make_timeline(examples)
    signals_share = _signals_share(spam) * examples[0].has_signals
    recipe = blend_recipe(trusted_authserv_id, bool(signals_share))
    features = [example.features(recipe) for example in track(examples, "Extracting features")]
    presence = Presence(features, spam, recipe)
    members = members_for(learner, any(example.gist.has_sender for example in examples))
    points = starter.table.real[: len(recipe.signals)] / starter.description.calibration.threshold
    if earlier and _fits(earlier.blend, members, recipe):
        blend, unseen_margins, pulls = earlier.blend, earlier.margins, earlier.pulls.copy()
        timeline.folds[np.isnan(unseen_margins)] = UNVALIDATED
    else:
        pulls = np.zeros((len(spam), len(members)))
        blend, unseen_margins = _validate(
            learner, features, presence, members, timeline, points, signals_share, pulls
        )
    learnt, _margins = _learn(presence, members, timeline, np.ones(len(spam), bool), pulls)
    model = _without_unused_signals(_fold(learner, recipe, learnt, blend, points))
    budget = max_false_positive_rate
    fitted = finish(model, corpus, timeline, unseen_margins, budget, blend_threshold)
    return dataclasses.replace(fitted, blend=blend, pulls=pulls)


def blend_recipe(trusted_authserv_id: str | None, has_signals: bool) -> Recipe:
    signals = load_model().description.recipe.signals if has_signals else ()
    return replace(DEFAULT_RECIPE, signals=signals, trusted_authserv_id=trusted_authserv_id)


def finish(
    model: Model,
    corpus: Corpus,
    timeline: Timeline,
    margins: Floats,
    budget: float,
    choose: Callable[[Floats, Labels, float, Floats, float], float] = choose_threshold,
) -> Fitted:
    """Give a model its threshold and its figures, from margins on mail that it had not seen."""
    judged = np.flatnonzero(timeline.folds != UNVALIDATED)
    spam = np.array([corpus.examples[row].spam for row in judged])
    known, folds, weights = margins[judged], timeline.folds[judged], timeline.weights[judged]

    def threshold_from(rows: Labels) -> float:
        return choose(known[rows], spam[rows], budget, weights[rows], model.description.bias)

    calibration = calibrate(known, spam, threshold_from(np.ones(len(spam), bool)))
    # Judge each fold by a threshold from the others: its own would flatter it.
    flagged = np.zeros(len(spam), bool)
    for own in (folds == fold for fold in np.unique(folds)):
        flagged[own] = known[own] >= threshold_from(~own)
    validation = tally(spam, flagged, known)
    description = replace(
        model.description,
        calibration=calibration,
        data={label: corpus.count(label) for label in LABELS},
        validation=asdict(validation),
        max_false_positive_rate=float(budget),
    )
    scores = np.array([calibration.verdict(margin).score for margin in margins.tolist()])
    suspects = [corpus.examples[row] for row in judged[look_mislabelled(known, spam)]]
    return Fitted(description, model.table, validation, scores, suspects)


def require_both_classes(corpus: Corpus) -> None:
    confirmed = Corpus([example for example in corpus.examples if example.confirmed])
    label = min(LABELS, key=confirmed.count)
    if confirmed.count(label) >= LEAST_OF_EACH:
        return
    cause = f"training needs at least {LEAST_OF_EACH} different messages each of ham and spam"
    advice = f"Pass more with --{label}"
    if contradicted := sum(item.reason == CONTRADICTED for item in corpus.skipped):
        cause, advice = f"{contradicted:,} messages are {CONTRADICTED}", "Check the paths"
    raise FilterdError(f"found {confirmed.count(label)} usable {label}: {cause}. {advice}.")


def _validate(
    learner: str,
    features: Sequence[Features],
    presence: Presence,
    members: Sequence[Member],
    timeline: Timeline,
    points: Singles,
    signals_share: float,
    pulls: Floats,
) -> tuple[Blend, Floats]:
    """Choose the blend. Also its margin on each message, from the round that left that out."""
    recipe, spam, folds = presence.recipe, presence.spam, timeline.folds
    margins, rounds = np.zeros((len(spam), len(members) + 1)), []
    if recipe.signals:
        margins[:, -1] = [points[_fired(each, recipe)].sum() for each in features]
    for fold in track(range(folds.max() + 1), "Training and validating"):
        learnt, found = _learn(presence, members, timeline, folds != fold, pulls)
        rounds.append(learnt)
        margins[folds == fold, :-1] = found[folds == fold]
    judged = folds != UNVALIDATED
    blend = _blend(members, margins[judged], spam[judged], timeline.weights[judged], signals_share)
    unseen_margins = np.full(len(spam), np.nan)
    for fold, learnt in enumerate(rounds):
        model = _fold(learner, recipe, learnt, blend, points)
        rows = np.flatnonzero(folds == fold).tolist()
        unseen_margins[rows] = model.margins([features[row] for row in rows])
    return blend, unseen_margins


def _fits(blend: Blend, members: Sequence[Member], recipe: Recipe) -> bool:
    has_members = list(blend.shares) == [*(member.name for member in members), SIGNALS]
    return has_members and bool(recipe.signals or not blend.factors[-1])


def _learn(
    presence: Presence, members: Sequence[Member], timeline: Timeline, taught: Labels, pulls: Floats
) -> tuple[_Round, Floats]:
    """Also each member's margins on all the mail. `pulls` are started from, and kept up to date."""
    mail, forms = Weighted(presence, taught, timeline.recent), []
    for member, own in zip(members, pulls.T, strict=True):
        # With no pulls of its own yet, another member's are a better start than none.
        forms.append(member.fit(mail, timeline.weights, own if own.any() else pulls[:, 0]))
        own[taught] = forms[-1].pulls[taught]
    coefficients, biases, margins, _pulls = map(np.array, zip(*forms, strict=True))
    return _Round(mail.weighting, coefficients, biases), margins.T


def _fired(features: Features, recipe: Recipe) -> Features:
    rows = features >> STAGE_BITS
    return rows[rows >= recipe.starts[-1]] - recipe.starts[-1]


def _signals_share(spam: Labels) -> float:
    rarer = int(min(spam.sum(), (~spam).sum()))
    return SIGNALS_SHARE * SIGNALS_FADE_AT / (SIGNALS_FADE_AT + rarer) * (rarer < SIGNALS_END_AT)


def _blend(
    members: Sequence[Member], margins: Floats, spam: Labels, weights: Floats, signals_share: float
) -> Blend:
    # The starter's margin is 1 at its threshold, and most mail of either class is near 0.
    scales = [*[class_scale(column, spam) for column in margins.T[:-1]], (0.0, 1.0)]
    middles, units = np.array(scales).T
    usual = [*[member.usual_share for member in members], signals_share]
    shares = choose_shares((margins - middles) / units, spam, weights, usual)
    if shares[-1] < _LEAST_SIGNALS_SHARE:
        shares[-1] = 0
    names = [*[member.name for member in members], SIGNALS]
    shares /= shares.sum()
    factors, named = shares / units, dict(zip(names, shares.round(2).tolist(), strict=True))
    return Blend(named, factors.tolist(), -float(factors @ middles))


def _fold(learner: str, recipe: Recipe, learnt: _Round, blend: Blend, points: Singles) -> Model:
    factors = np.array(blend.factors[:-1], np.float32)
    table = learnt.weighting.fold(factors @ learnt.coefficients, recipe.rows, MOST_PULL)
    table[recipe.starts[-1] :] = points * blend.factors[-1]
    description = Description(
        learner,
        recipe,
        bias=float(factors @ learnt.biases) + blend.offset,
        calibration=UNCALIBRATED,
        floors=tuple(learnt.weighting.floors.tolist()),
        opening_discounts=OPENING_DISCOUNTS,
        blend=blend.shares,
    )
    return Model("", description, table)


def _without_unused_signals(model: Model) -> Model:
    plain = replace(model.description.recipe, signals=())
    if model.table[plain.rows :].any():
        return model
    return Model("", replace(model.description, recipe=plain), model.table[: plain.rows])
