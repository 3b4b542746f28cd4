"""A fitted learner as ONNX: `features` (float, a row each) in, `score` (above 0 is spam) out."""

import warnings
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper, parser
from onnxruntime import InferenceSession
from scipy.sparse import csr_matrix
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import normalize

from filterd.model.features import STAGES
from filterd_training.arrays import Floats
from filterd_training.lab.blend import Blend
from filterd_training.lab.estimators import TIE, NearestNeighbours, SparseGaussianNB
from filterd_training.learners import LEARNERS
from filterd_training.pipeline import linear_form

# scikit-learn warns of a switch that skl2onnx still imports, which no user can mend.
with warnings.catch_warnings(action="ignore", category=UserWarning):
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import FloatTensorType

_OPSET, _IR_VERSION = 17, 8

# Each body leads from x, the features as doubles, to margin.
_LINEAR = """
    sum = MatMul(x, weights)
    margin = Add(sum, bias)
"""
_BERNOULLI = """
    present = Sign(x)
    sum = MatMul(present, weights)
    margin = Add(sum, bias)
"""
_GAUSSIAN = """
    squares = Mul(x, x)
    of_squares = MatMul(squares, squared)
    of_values = MatMul(x, linear)
    sum = Add(of_squares, of_values)
    margin = Add(sum, bias)
"""
# The training rows stay sparse: a row's dot product is a stretch of one running sum.
_NEIGHBOURS = """
    squares = Mul(x, x)
    squared_length = ReduceSum(squares, across)
    padded = Add(squared_length, tiny)
    length = Sqrt(padded)
    unit = Div(x, length)
    met = Gather<axis = 1>(unit, columns)
    products = Mul(met, values)
    running = CumSum<exclusive = 1>(products, one)
    at_ends = Gather<axis = 1>(running, ends)
    at_starts = Gather<axis = 1>(running, starts)
    similarities = Sub(at_ends, at_starts)
    nearest, rows = TopK(similarities, count)
    least = ReduceMin<axes = [1]>(nearest)
    bar = Sub(least, tie)
    is_near = Greater(similarities, bar)
    as_one = CastLike(is_near, x)
    near = Mul(as_one, similarities)
    margin = MatMul(near, votes)
"""

# Model.read: a value is the stage at which a feature first occurs, plus one, and 0 if it is absent.
_BLEND = """
    stored = Gather<axis = 1>(features, rows)
    stages = CastLike(stored, rows)
    cells = Add(stages, first_cells)
    shape = Shape(cells)
    count = Shape<end = 1>(cells)
    flat = Concat<axis = 0>(count, all_cells)
    zeros = Expand(zero, flat)
    {sums}
    padded = Add(squares_so_far, floors)
    lengths = Sqrt(padded)
    normalised = Div(weights_so_far, lengths)
    of_openings = ReduceSum<keepdims = 0>(normalised, across)
    discounted = Add(of_openings, offsets)
    highest = ReduceMax<axes = [1], keepdims = 0>(discounted)
    sloped = Mul(highest, slope)
    margin = Add(sloped, intercept)
"""
_SUMS_SO_FAR = """
    {0}_spread = Expand({0}, shape)
    {0}_sums = ScatterElements<axis = 1, reduction = "add">(zeros, cells, {0}_spread)
    {0}_by_block = Reshape({0}_sums, blocks_by_stages)
    {0}_present = Gather<axis = 2>({0}_by_block, present)
    {0}_so_far = CumSum({0}_present, last_axis)
"""


def onnx_model(learner: str, estimator: Any) -> bytes:
    if isinstance(estimator, SparseGaussianNB):
        terms = {"squared": estimator.squared_, "linear": estimator.linear_}
        model = _written(estimator, _GAUSSIAN, **terms, bias=estimator.constant_)
    elif isinstance(estimator, NearestNeighbours):
        model = _neighbours(estimator)
    elif isinstance(estimator, Blend):
        model = _blend(estimator)
    elif learner in LEARNERS:
        weights, bias = linear_form(estimator)
        body = _BERNOULLI if isinstance(estimator, BernoulliNB) else _LINEAR
        model = _written(estimator, body, weights=weights, bias=bias)
    else:
        model = _converted(estimator)
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def onnx_margins(model: bytes, vectors: csr_matrix) -> Floats:
    session = InferenceSession(model)
    rows = (row.toarray().astype(np.float32) for row in vectors)
    return np.concatenate([session.run(["score"], {"features": row})[0] for row in rows])


def _neighbours(estimator: NearestNeighbours) -> onnx.ModelProto:
    rows = csr_matrix(normalize(estimator.rows_), dtype=float)
    return _written(
        estimator,
        _NEIGHBOURS,
        # One more product, of nothing, gives the running sum a place for its total.
        columns=np.append(rows.indices, np.int64(0)),
        values=np.append(rows.data, 0),
        starts=rows.indptr[:-1],
        ends=rows.indptr[1:],
        votes=estimator.votes_,
        count=[estimator.count_],
        tie=TIE,
        across=[1],
        one=1,
        tiny=1e-30,
    )


def _blend(estimator: Blend) -> onnx.ModelProto:
    model = estimator.model
    _shift, _cell_of, floors, offsets = model.constants
    rows, starts = np.flatnonzero(model.table), model.description.recipe.starts
    blocks = np.searchsorted(starts, rows, side="right") - 1
    is_signal = rows >= starts[-1]
    return _written(
        estimator,
        _BLEND.format(sums=_SUMS_SO_FAR.format("weights") + _SUMS_SO_FAR.format("squares")),
        rows=rows,
        weights=model.table.real[rows].astype(float),
        squares=np.where(is_signal, 0, model.table.imag[rows]).astype(float),
        floors=np.vstack([floors[:-1], [1]]),
        offsets=offsets,
        slope=model.description.calibration.log_odds_slope,
        intercept=model.description.calibration.log_odds_intercept,
        first_cells=blocks * (STAGES + 1),
        all_cells=[len(starts) * (STAGES + 1)],
        blocks_by_stages=[-1, len(starts), STAGES + 1],
        present=np.arange(STAGES) + 1,
        zero=0.0,
        across=[1],
        last_axis=2,
    )


def _written(estimator: Any, body: str, **constants: Any) -> onnx.ModelProto:
    model = parser.parse_model(f"""
        <ir_version: {_IR_VERSION}, opset_import: ["" : {_OPSET}], producer_name: "filterd">
        spam (float[N, {estimator.n_features_in_}] features) => (double[N] score) {{
            x = Cast<to = {onnx.TensorProto.DOUBLE}>(features)
            {body}
            score = Identity(margin)
        }}
    """)
    _add_constants(model, constants)
    return model


def _converted(estimator: Any) -> onnx.ModelProto:
    """skl2onnx's model gives probabilities. The score is that of spam, less a half."""
    inputs = [("features", FloatTensorType([None, estimator.n_features_in_]))]
    model: onnx.ModelProto = to_onnx(
        estimator,
        initial_types=inputs,
        options={"zipmap": False},
        target_opset={"": _OPSET, "ai.onnx.ml": 3},
    )
    ending = parser.parse_graph(f"""
        ending (float[N, 2] probabilities) => (double[N] score) {{
            of_spam = Gather<axis = 1>(probabilities, spam_column)
            as_double = Cast<to = {onnx.TensorProto.DOUBLE}>(of_spam)
            score = Sub(as_double, half)
        }}
    """)
    model.graph.node.extend(ending.node)
    del model.graph.output[:]
    model.graph.output.extend(ending.output)
    _add_constants(model, {"spam_column": 1, "half": 0.5})
    return model


def _add_constants(model: onnx.ModelProto, constants: dict[str, Any]) -> None:
    for name, value in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
