"""Train and test every candidate on every split, in parallel."""

import math
import pickle
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from joblib import Parallel, delayed

from filterd.errors import FilterdError
from filterd.message.reader import Message
from filterd_training.arrays import Floats, Labels
from filterd_training.corpus import Example
from filterd_training.lab.blend import blend_steps
from filterd_training.lab.candidates import (
    first_sentence,
    learn,
    margins,
    prepare,
    transform,
    why_unsuited,
)
from filterd_training.lab.recipes import LabRecipe, is_blend
from filterd_training.lab.splits import Split
from filterd_training.lab.steps import Steps
from filterd_training.progress import track, untracked


@dataclass(frozen=True)
class Task:
    """Some learners on one recipe and one split."""

    recipe: LabRecipe
    learners: Sequence[str]
    split: Split


@dataclass(frozen=True)
class Trial:
    """`margins` are for the split's test rows. Times are CPU seconds, the recipe's included."""

    recipe: LabRecipe
    learner: str
    split: Split
    failure: str | None = None
    margins: Floats = field(default_factory=lambda: np.zeros(0))
    text_margins: Floats = field(default_factory=lambda: np.zeros(0))
    train_seconds: float = 0.0
    score_seconds: float = 0.0
    size: int = 0
    losses: Sequence[float] = ()
    validation_accuracies: Sequence[float] = ()


@dataclass(frozen=True)
class Bench:
    """The mail that splits are cut from, and the texts that each candidate also judges."""

    examples: Sequence[Example]
    texts: Sequence[Message] = ()
    jobs: int = 1

    @cached_property
    def spam(self) -> Labels:
        return np.array([example.spam for example in self.examples], bool)

    def compare(
        self, recipes: Sequence[LabRecipe], learners: Sequence[str], splits: Sequence[Split]
    ) -> list[Trial]:
        # A recipe's learners part only to fill idle processes. Together they share its features,
        # and the default recipe's, which take the most memory, run one after another.
        parts = min(math.ceil(self.jobs / (len(recipes) * len(splits))), len(learners))
        tasks = [
            Task(recipe, learners[part::parts], split)
            for recipe in recipes
            for split in splits
            for part in range(parts)
        ]
        return self.run(tasks, "Comparing")

    def run(self, tasks: Sequence[Task], description: str) -> list[Trial]:
        # joblib renews a worker that has grown or stood idle, and nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped")
        # No back end is named, so a joblib.parallel_config round this call can choose Dask.
        parallel = Parallel(self.jobs, return_as="generator", batch_size=1)
        done = parallel(delayed(_run)(self, task) for task in tasks)
        try:
            return [trial for trials in track(done, description, len(tasks)) for trial in trials]
        except BrokenExecutor:
            raise FilterdError(
                "a job was killed, most likely for lack of memory. Pass --jobs 1, or less mail."
            ) from None


def _run(bench: Bench, task: Task) -> list[Trial]:
    # A blend makes its own features.
    sharing = [learner for learner in task.learners if not is_blend(task.recipe, learner)]
    groups = [*([learner] for learner in task.learners if learner not in sharing), sharing]
    parts = [replace(task, learners=group) for group in groups if group]
    return [trial for part in parts for trial in _on_shared_features(bench, part)]


def _on_shared_features(bench: Bench, task: Task) -> list[Trial]:
    recipe, split = task.recipe, task.split
    if recipe.words:
        recipe.words.prepare()
    examples = [bench.examples[row] for row in sorted(split.train)]
    started = time.process_time()
    try:
        shared, finish = _start(task, examples)
    except ValueError as error:
        return [Trial(recipe, learner, split, first_sentence(error)) for learner in task.learners]
    fitted = time.process_time()
    messages = [*(bench.examples[row].message for row in split.test), *bench.texts]
    features = transform(shared, messages)
    train_seconds, score_seconds = fitted - started, time.process_time() - fitted
    size = len(pickle.dumps(shared))

    def attempt(learner: str) -> Trial:
        if reason := why_unsuited(recipe, learner):
            return Trial(recipe, learner, split, reason)
        started = time.process_time()
        try:
            steps = finish(learner)
        except ValueError as error:
            return Trial(recipe, learner, split, first_sentence(error))
        fitted = time.process_time()
        found = margins(steps, features)
        return Trial(
            recipe,
            learner,
            split,
            margins=found[: len(split.test)],
            text_margins=found[len(split.test) :],
            train_seconds=train_seconds + fitted - started,
            score_seconds=(score_seconds + time.process_time() - fitted) / len(found),
            size=size + len(pickle.dumps(steps)),
            losses=getattr(steps[-1][1], "loss_curve_", ()),
            validation_accuracies=getattr(steps[-1][1], "validation_scores_", None) or (),
        )

    return [attempt(learner) for learner in task.learners]


def _start(task: Task, examples: Sequence[Example]) -> tuple[Steps, Callable[[str], Steps]]:
    """The fitted steps that the task's learners share, and what fits the rest for one of them."""
    if is_blend(task.recipe, task.learners[0]):
        with untracked():
            *shared, last = blend_steps(task.recipe, task.learners[0], examples)
        return shared, lambda _learner: [last]
    prepared = prepare(task.recipe, examples)
    return prepared.steps, partial(learn, prepared)
