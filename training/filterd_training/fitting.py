"""Fit a model to a corpus, and validate it on the way."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from filterd.errors import FilterdError
from filterd.feedback.labels import LABELS
from filterd.model.features import STAGE_BITS, Features
from filterd.model.file import load_model
from filterd.model.recipe import DEFAULT_RECIPE, SMALL_RECIPE, Recipe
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
from filterd_training.corpus import CONTRADICTED, Corpus, Example, features_of
from filterd_training.ensemble import Member, choose_shares, members_for
from filterd_training.evaluation import Evaluation, tally
from filterd_training.presence import Presence
from filterd_training.progress import track
from filterd_training.timeline import UNVALIDATED, Timeline, make_timeline
from filterd_training.weighting import Weighted, Weighting

# `finish` replaces it.
UNCALIBRATED = Calibration(0, 1, 1, 0)
LEAST_OF_EACH = 2
SMALL_BELOW = 1000
SIGNALS = "the starter's signals"
# On the blend's scale, where the median ham is -1 and the median spam is 1.
# A short opening says less, so it is discounted more.
OPENING_DISCOUNTS = (0.3, 0.27, 0.23, 0.2, 0.17, 0.13, *[0.1] * 9)
MOST_PULL = 0.25
# The signals' usual share is half its greatest with this many messages of the rarer class.
SIGNALS_FADE_AT = 100
SIGNALS_SHARE = 0.7
# With more mail or a smaller share, they are not worth the time that they add to every message.
_SIGNALS_END_AT, _LEAST_SIGNALS_SHARE = 500, 0.05
_HANDFUL, _WAY_TO_LEARNT_SPAM = 5, 0.3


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

    @property
    def model(self) -> Model:
        """With no id, which only its file gives it."""
        return Model("", self.description, self.table)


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
) -> Fitted:
    """The corpus is in time order and free of duplicates."""
    return Fitter(corpus, learner, max_false_positive_rate, trusted_authserv_id).fit()


class Fitter:
    """One corpus as a matrix, to be fitted once or more. Each fit starts where the last ended.

    `earlier` stands in for validation, if it is of the same features and members.
    """

    def __init__(
        self,
        corpus: Corpus,
        learner: str,
        budget: float,
        trusted_authserv_id: str | None,
        earlier: Earlier | None = None,
    ) -> None:
        require_both_classes(corpus)
        self.corpus, self.learner, self.budget = corpus, learner, budget
        examples, starter = corpus.examples, load_model()
        self.spam = np.array([example.spam for example in examples])
        rarer, kept = corpus.rarer, examples[0].kept
        recipe = kept if isinstance(kept, Recipe) else blend_recipe(trusted_authserv_id, rarer)
        self.recipe, self.signals_share = recipe, _signals_share(rarer) if recipe.signals else 0
        self.features = features_of(examples, recipe)
        self.presence = Presence(self.features, self.spam, recipe)
        self.members = members_for(learner, any(each.gist.has_sender for each in examples))
        points = starter.table.real / starter.description.calibration.threshold
        self.points = points[: len(recipe.signals)]
        self.earlier = earlier if earlier and self._can_use(earlier) else None
        shape = len(examples), len(self.members)
        self.pulls = self.earlier.pulls.copy() if self.earlier else np.zeros(shape)

    def fit(self, among: Labels | None = None) -> Fitted:
        """The examples that are not `among` those marked have no say in it."""
        timeline = make_timeline(self.corpus.examples, among)
        if self.earlier:
            blend, margins = self.earlier.blend, self.earlier.margins
            timeline.folds[np.isnan(margins)] = UNVALIDATED
        else:
            blend, margins = self._validate(timeline)
        learnt, _margins = self._learn(timeline, left_out=np.zeros(len(self.spam), bool))
        model = _without_unused_signals(self._fold(learnt, blend))
        choose = partial(blend_threshold, least=self._least_threshold(model))
        fitted = finish(model, self.corpus, timeline, margins, self.budget, choose)
        return dataclasses.replace(fitted, blend=blend, pulls=self.pulls.copy())

    def _least_threshold(self, model: Model) -> float:
        """With so few ham, validation's models say nothing of the last one's scale."""
        if (ham := self.corpus.count("ham")) >= _HANDFUL:
            return -np.inf
        middle, unit = class_scale(np.array(model.margins(self.features)), self.spam)
        return middle + unit * _WAY_TO_LEARNT_SPAM / (ham - 1)

    def _can_use(self, earlier: Earlier) -> bool:
        blend, names = earlier.blend, [*(member.name for member in self.members), SIGNALS]
        is_alike = earlier.blocks == self.recipe.blocks and list(blend.shares) == names
        return is_alike and bool(self.recipe.signals or not blend.factors[-1])

    def _validate(self, timeline: Timeline) -> tuple[Blend, Floats]:
        """Choose the blend. Also its margin on each message, from the round that left that out."""
        spam, folds, rounds = self.spam, timeline.folds, []
        margins = np.zeros((len(spam), len(self.members) + 1))
        if self.recipe.signals:
            margins[:, -1] = [self.points[_fired(f, self.recipe)].sum() for f in self.features]
        for fold in track(range(folds.max() + 1), "Training and validating"):
            learnt, margins[folds == fold, :-1] = self._learn(timeline, left_out=folds == fold)
            rounds.append(learnt)
        judged = folds != UNVALIDATED
        known = margins[judged], spam[judged], timeline.weights[judged]
        blend = _blend(self.members, *known, self.signals_share)
        unseen_margins = np.full(len(spam), np.nan)
        for fold, learnt in enumerate(rounds):
            rows, model = np.flatnonzero(folds == fold), self._fold(learnt, blend)
            unseen_margins[rows] = model.margins([self.features[row] for row in rows.tolist()])
        return blend, unseen_margins

    def _learn(self, timeline: Timeline, left_out: Labels) -> tuple[_Round, Floats]:
        """Also each member's margins on the mail that is left out."""
        mail, forms = Weighted(self.presence, timeline.weights * ~left_out, timeline.recent), []
        for member, own in zip(self.members, self.pulls.T, strict=True):
            # With no pulls of its own yet, another member's are a better start than none.
            forms.append(member.fit(mail, own if own.any() else self.pulls[:, 0]))
            own[mail.taught] = forms[-1].pulls[mail.taught]
        coefficients, biases, _pulls = map(np.array, zip(*forms, strict=True))
        margins = np.transpose([mail.margins(each, left_out)[left_out] for each in coefficients])
        return _Round(mail.weighting, coefficients, biases), margins + biases

    def _fold(self, learnt: _Round, blend: Blend) -> Model:
        recipe, factors = self.recipe, np.array(blend.factors[:-1], np.float32)
        table = learnt.weighting.fold(factors @ learnt.coefficients, recipe.rows, MOST_PULL)
        table[recipe.starts[-1] :] = self.points * blend.factors[-1]
        description = Description(
            self.learner,
            recipe,
            bias=float(factors @ learnt.biases) + blend.offset,
            calibration=UNCALIBRATED,
            floors=tuple(learnt.weighting.floors.tolist()),
            opening_discounts=OPENING_DISCOUNTS,
            blend=blend.shares,
        )
        return Model("", description, table)


def blend_recipe(trusted_authserv_id: str | None, rarer: int) -> Recipe:
    """For mail with this many messages of its rarer class."""
    recipe = DEFAULT_RECIPE
    if rarer < SMALL_BELOW:
        recipe = replace(SMALL_RECIPE, signals=load_model().description.recipe.signals)
    return replace(recipe, trusted_authserv_id=trusted_authserv_id)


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


def _fired(features: Features, recipe: Recipe) -> Features:
    rows = features >> STAGE_BITS
    return rows[rows >= recipe.starts[-1]] - recipe.starts[-1]


def _signals_share(rarer: int) -> float:
    return SIGNALS_SHARE * SIGNALS_FADE_AT / (SIGNALS_FADE_AT + rarer) * (rarer < _SIGNALS_END_AT)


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


def _without_unused_signals(model: Model) -> Model:
    plain = replace(model.description.recipe, signals=())
    if model.table[plain.rows :].any():
        return model
    return Model("", replace(model.description, recipe=plain), model.table[: plain.rows])
