"""The choices that make a model, and reading mail and fitting it by them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

from msgspec import convert
from msgspec.structs import replace

from filterd.model.recipe import Recipe
from filterd.model.scoring import Description
from filterd_training.arrays import Labels
from filterd_training.blending import Earlier
from filterd_training.cluster import on_cluster
from filterd_training.corpus import Corpus, in_time_order
from filterd_training.fitting import Fitted, Fitter, blend_recipe
from filterd_training.lab.recipes import LabRecipe, Training, is_blend
from filterd_training.sources.collecting import Survey

# It fits the examples that are marked, or all.
Fit = Callable[[Labels | None], Fitted]


@dataclass(frozen=True)
class Method:
    recipe: LabRecipe
    learner: str
    budget: float

    @classmethod
    def like(cls, made: Description) -> Self:
        words = made.recipe.words and replace(made.recipe.words, vocabulary=())
        training, verifier = convert(made.training, Training), made.trusted_authserv_id
        recipe = LabRecipe("the model's recipe", words, training, verifier)
        return cls(recipe, made.learner, made.max_false_positive_rate)

    def read(
        self,
        found: Survey,
        scheduler: str | None,
        show: Callable[..., None],
        active: Recipe | None = None,
    ) -> Corpus:
        """In time order. A model of the `active` recipe can score all of it too."""
        recipe = blend_recipe(self.recipe.trusted_authserv_id, found.rarer)
        serves_both = active in (None, recipe, replace(recipe, signals=()))
        if is_blend(self.recipe, self.learner) and serves_both:
            with on_cluster(scheduler) as tasks:
                return in_time_order(found.gists(recipe, tasks))
        if scheduler:
            show("This recipe or learner needs whole messages, so the cluster is not used.")
        return in_time_order(found.corpus())

    def fit(self, corpus: Corpus) -> Fitted:
        """The corpus is in time order and free of duplicates."""
        return self.prepare(corpus)(None)

    def prepare(self, corpus: Corpus, earlier: Earlier | None = None) -> Fit:
        if is_blend(self.recipe, self.learner):
            verifier = self.recipe.trusted_authserv_id
            return Fitter(corpus, self.learner, self.budget, verifier, earlier).fit
        # Only the others need scikit-learn, which takes a second to load.
        from filterd_training.lab.serving import fit_recipe

        return partial(fit_recipe, corpus, self.recipe, self.learner, self.budget)
