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
from filterd_training.corpus import Corpus, in_time_order, without_duplicates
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
        if is_blend(self.recipe, self.learner) and (mail := self._gists(found, scheduler, active)):
            return in_time_order(mail)
        if scheduler:
            show("This recipe or learner needs whole messages, so the cluster is not used.")
        return in_time_order(found.corpus())

    def _gists(self, found: Survey, scheduler: str | None, active: Recipe | None) -> Corpus | None:
        """None if the mail calls for a recipe that would not serve the active model.

        The recipe depends on how many different messages there are, which only reading tells.
        """
        recipe_for = partial(blend_recipe, self.recipe.trusted_authserv_id)
        possible = recipe_for(found.rarer), recipe_for(0)
        serving = [each for each in possible if active in (None, each, replace(each, signals=()))]
        if not serving:
            return None
        with on_cluster(scheduler) as tasks:
            mail = found.gists(serving[0], tasks)
            right = recipe_for(without_duplicates(mail).rarer)
            if right == serving[0]:
                return mail
            return found.gists(right, tasks) if right in serving else None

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
