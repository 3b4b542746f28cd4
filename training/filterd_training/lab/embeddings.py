"""Dense vectors of meaning, for comparison. The daemon does not serve these."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import normalize

from filterd.errors import FilterdError
from filterd.message.reader import Message
from filterd.model.words import Words, message_terms
from filterd_training.arrays import Floats, Labels
from filterd_training.lab.steps import Step
from filterd_training.lab.word2vec import DIMENSIONS, learn_vectors

_FILES = "onnx/model.onnx", "tokenizer.json"
_MOST_TOKENS = 256
_BATCH = 16


class Word2VecAverage(Step):
    """The mean of a message's word vectors, which are learnt from the training mail alone."""

    def __init__(self, words: Words) -> None:
        self.words = words

    def fit(self, messages: Sequence[Message], spam: Labels | None = None) -> Self:
        rows: dict[str, int] = {}
        sentences = [
            [rows.setdefault(term, len(rows)) for term in message_terms(message, self.words)]
            for message in messages
        ]
        if not rows:
            raise ValueError("the recipe leaves no word to learn from")
        self.rows_, self.vectors_ = rows, normalize(learn_vectors(sentences, len(rows)))
        return self

    def transform(self, messages: Sequence[Message]) -> Floats:
        sums = np.zeros((len(messages), DIMENSIONS))
        for own, message in zip(sums, messages, strict=True):
            terms = message_terms(message, self.words)
            own += self.vectors_[[self.rows_[term] for term in terms if term in self.rows_]].sum(0)
        means: Floats = normalize(sums)
        return means


class SentenceEmbedding(Step):
    """A pretrained encoder's mean over tokens. `model` is a folder, or a name on Hugging Face."""

    def __init__(self, model: str) -> None:
        self.model = model

    def fit(self, messages: Sequence[Message], spam: Labels | None = None) -> Self:
        return self

    def transform(self, messages: Sequence[Message]) -> Floats:
        session, tokenizer = encoder(self.model)
        texts = [f"{each.subject} {each.text[: 20 * _MOST_TOKENS]}".strip() for each in messages]
        texts = [text.encode(errors="replace").decode() for text in texts]
        # Texts of like length go together, so that little is padding.
        order = np.argsort([len(text) for text in texts], kind="stable")
        sums = []
        for start in range(0, len(texts), _BATCH):
            batch = tokenizer.encode_batch([texts[row] for row in order[start : start + _BATCH]])
            ids = np.array([each.ids for each in batch], np.int64)
            mask = np.array([each.attention_mask for each in batch], np.int64)
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            tokens = session.run(
                None, {each.name: given[each.name] for each in session.get_inputs()}
            )
            sums.append((tokens[0] * mask[:, :, None]).sum(axis=1))
        vectors: Floats = normalize(np.concatenate(sums))[np.argsort(order)]
        return vectors


@cache
def encoder(model: str) -> tuple[Any, Any]:
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession, SessionOptions
    from tokenizers import Padding, Tokenizer, Truncation

    options = SessionOptions()
    options.intra_op_num_threads = 1  # The jobs already run side by side.
    try:
        is_folder = Path(model).is_dir()
        network, vocabulary = (
            str(Path(model, name)) if is_folder else hf_hub_download(model, name) for name in _FILES
        )
        session, tokenizer = InferenceSession(network, options), Tokenizer.from_file(vocabulary)
    except Exception as error:  # None of the three libraries has a base class for its errors.
        raise FilterdError(
            f"cannot load the sentence model {model}: {str(error).partition(chr(10))[0]}"
            f" Set sentence_model in a recipe to a folder that holds {' and '.join(_FILES)}."
        ) from None
    tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), Padding()
    return session, tokenizer.compile()
