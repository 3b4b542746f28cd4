"""`filterd-train export`: train one candidate on all the mail, and write it for use elsewhere."""

import io
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.pipeline import Pipeline

from filterd.errors import FilterdError
from filterd.extras import require
from filterd.files import write_atomically
from filterd_training.arrays import Floats
from filterd_training.lab.candidates import margins, train, transform
from filterd_training.lab.recipes import load_recipe
from filterd_training.outputs import read_mail, require_writable, show

_PACKAGES = {"joblib": [], "onnx": ["onnx", "skl2onnx", "onnxruntime"], "c": ["emlearn"]}
_MESSAGES_CHECKED = 40


def run_export(arguments: Namespace) -> None:
    out: Path = arguments.out
    kind = arguments.format or out.suffix.lower().removeprefix(".")
    learner = arguments.learner or ("mlp" if kind == "c" else "svm")
    _check(arguments, kind, learner)
    recipe = load_recipe(arguments.recipe)
    examples = read_mail(arguments).examples
    messages = [example.message for example in examples]
    pipeline = train(recipe, learner, examples)
    texts = arguments.text
    sample = [*texts, *messages[:: max(len(messages) // _MESSAGES_CHECKED, 1)]]
    vectors = csr_matrix(transform(pipeline.steps[:-1], sample))
    expected = margins(pipeline.steps, sample)
    found, written = _WRITERS[kind](pipeline, learner, out, sample, vectors)
    if arguments.vectors:
        write_atomically(arguments.vectors, _as_text(vectors[: len(texts)]).encode())
    agreed = int(((found > 0) == (expected > 0)).sum())
    difference = (np.abs(found - expected) / np.maximum(np.abs(expected), 1)).max()
    show(
        f"Trained {recipe.name} / {learner} on {len(messages):,} messages."
        f" Its feature vector has {vectors.shape[1]:,} numbers.",
        f"Wrote {' and '.join(map(str, written))}.",
        f"Run on {len(sample)} messages, it gives scikit-learn's verdict on {agreed},"
        f" and its scores to within {difference:.0e}.",
        *_verdicts(texts, found),
    )


def _check(arguments: Namespace, kind: str, learner: str) -> None:
    if kind not in _PACKAGES:
        raise FilterdError(f"cannot tell the format of {arguments.out}. Pass --format.")
    require(f"export as {kind}", *_PACKAGES[kind])
    if arguments.vectors and not arguments.text:
        raise FilterdError("--vectors writes the vector of each --text. Pass at least one.")
    require_writable(arguments.out, "--out", arguments)
    if kind == "c":
        from filterd_training.lab.c_export import compiler

        if learner != "mlp":
            raise FilterdError("only the dense network becomes C. Pass --learner mlp.")
        compiler()
        for path in _c_paths(arguments.out):
            require_writable(path, "--out", arguments)
    if vectors := arguments.vectors:
        require_writable(vectors, "--vectors", arguments)
        written = _c_paths(arguments.out) if kind == "c" else (arguments.out,)
        if vectors.resolve() in map(Path.resolve, written):
            raise FilterdError(f"{vectors} is named twice, and would be overwritten. Rename one.")


def _joblib(
    pipeline: Pipeline, _learner: str, out: Path, sample: list[object], _vectors: csr_matrix
) -> tuple[Floats, list[Path]]:
    file = io.BytesIO()
    joblib.dump(pipeline, file, compress=3)
    write_atomically(out, file.getvalue())
    return margins(joblib.load(io.BytesIO(file.getvalue())).steps, sample), [out]


def _onnx(
    pipeline: Pipeline, learner: str, out: Path, _sample: list[object], vectors: csr_matrix
) -> tuple[Floats, list[Path]]:
    from filterd_training.lab.onnx_export import onnx_margins, onnx_model

    model = onnx_model(learner, pipeline[-1])
    write_atomically(out, model)
    return onnx_margins(model, vectors), [out]


def _c(
    pipeline: Pipeline, _learner: str, out: Path, _sample: list[object], vectors: csr_matrix
) -> tuple[Floats, list[Path]]:
    from filterd_training.lab.c_export import c_margins, c_source, executable

    source, (source_path, program) = c_source(pipeline[-1]), _c_paths(out)
    write_atomically(source_path, source.encode())
    write_atomically(program, executable(source), 0o755)
    return c_margins(program, _as_text(vectors)), [source_path, program]


_WRITERS = {"joblib": _joblib, "onnx": _onnx, "c": _c}


def _c_paths(out: Path) -> tuple[Path, Path]:
    program = out.with_suffix("") if out.suffix.lower() == ".c" else out
    return out if program != out else out.with_name(f"{out.name}.c"), program


def _as_text(vectors: csr_matrix) -> str:
    rows = (row.toarray()[0].tolist() for row in vectors)
    return "".join(" ".join(f"{value:.9g}" for value in row) + "\n" for row in rows)


def _verdicts(texts: list[str], scores: Floats) -> Iterator[str]:
    for text, score in zip(texts, scores, strict=False):
        yield f"{'spam' if score > 0 else 'ham':4} {score:+10.4g}  {text}"
