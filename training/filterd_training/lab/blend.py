"""filterd's own model as a scikit-learn step, so that the lab tests just what `fit` would serve."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix

from filterd.errors import FilterdError
from filterd.model.scoring import Model
from filterd_training.arrays import Floats
from filterd_training.corpus import Corpus, Example, in_time_order, without_duplicates
from filterd_training.fitting import fit
from filterd_training.lab.estimators import SignOfMargin
from filterd_training.lab.recipes import LabRecipe
from filterd_training.lab.steps import Steps
from filterd_training.pipeline import Extractor, as_extracted


class Blend(SignOfMargin):
    """Its figure is the log odds of spam. The daemon's threshold, set for good mail, is higher."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def n_features_in_(self) -> int:
        return len(self.model.table)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, *_data: object) -> None:
        raise NotImplementedError("A blend needs times of receipt: use filterd-train export.")

    def decision_function(self, features: csr_matrix) -> Floats:
        rows = range(features.shape[0])
        margins = np.array(self.model.margins([as_extracted(features, row) for row in rows]))
        calibration = self.model.description.calibration
        return np.asarray(calibration.log_odds_slope * margins + calibration.log_odds_intercept)


def blend_steps(recipe: LabRecipe, learner: str, examples: Sequence[Example]) -> Steps:
    corpus = without_duplicates(in_time_order(Corpus(list(examples))))
    try:
        model = fit(corpus, learner, trusted_authserv_id=recipe.trusted_authserv_id).model
    except FilterdError as error:
        raise ValueError(str(error)) from None
    return [("extract", Extractor(model.description.recipe)), ("learn", Blend(model))]
