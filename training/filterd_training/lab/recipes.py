"""What `--recipe` names: presets joined by `+`, or a TOML file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from filterd.errors import FilterdError
from filterd.extras import require
from filterd.model.words import Words
from filterd.server.settings import read_toml
from filterd_training.learners import BLENDED

DEFAULT = "default"
Count = Annotated[int, Meta(ge=1, le=10**9)]

_CLEAN = dict.fromkeys(["strip_html", "strip_urls", "squeeze", "letters_only"], True)
PRESETS: dict[str, dict[str, object]] = {
    "binary": {"weighting": "binary"},
    "counts": {"weighting": "count"},
    "tfidf": {"weighting": "tfidf"},
    "hashed": {"hash_bits": 18},
    "pairs": {"pairs": True},
    "clean": {**_CLEAN, "drop_duplicates": True, "drop_empty": True},
    "letters": {"split": "spaces", "letters_only": True},
    "stop-words": {"stop_words": True},
    "porter": {"stemmer": "porter"},
    "snowball": {"stemmer": "snowball"},
    "lemmas": {"stemmer": "lemma"},
    "stems": {**_CLEAN, "stop_words": True, "stemmer": "snowball"},
    "select": {"select": 1000},
    "pca": {"reduce": "pca"},
    "svd": {"reduce": "svd"},
    "word2vec": {"features": "word2vec"},
    "minilm": {"features": "sentences"},
}
_PACKAGES = {
    "porter": ["nltk"],
    "snowball": ["nltk"],
    "lemma": ["simplemma"],
    "sentences": ["onnxruntime", "tokenizers", "huggingface_hub"],
}


class Training(msgspec.Struct, frozen=True):
    """The settings that matter only while training. docs/lab.md explains each."""

    features: Literal["words", "word2vec", "sentences"] = "words"
    drop_duplicates: bool = False
    drop_empty: bool = False
    min_messages: Count = 1
    select: Count | None = None
    reduce: Literal["none", "pca", "svd"] = "none"
    components: Annotated[int, Meta(ge=1, le=1000)] = 100
    sentence_model: str = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class LabRecipe:
    """`name` is what `--recipe` was given. Without `words`, this is filterd's own recipe."""

    name: str
    words: Words | None = None
    training: Training = Training()  # noqa: RUF009
    trusted_authserv_id: str | None = None

    @property
    def has_negative_values(self) -> bool:
        return self.training.features != "words" or self.training.reduce != "none"


_WORD_SETTINGS = {field.name: field.type for field in msgspec.structs.fields(Words)}
_SETTINGS = _WORD_SETTINGS | {field.name: field.type for field in msgspec.structs.fields(Training)}
del _SETTINGS["vocabulary"]
_SETTINGS["stop_words"] = bool | tuple[str, ...]


def load_recipe(name: str, trusted_authserv_id: str | None = None) -> LabRecipe:
    """Raise FilterdError if the recipe is wrong, or a library that it needs is missing."""
    if name.lower() == DEFAULT:
        return LabRecipe(DEFAULT, trusted_authserv_id=trusted_authserv_id)
    settings = _settings(name)
    if isinstance(settings.get("stop_words"), bool):
        settings["stop_words"] = _stop_words(name, settings) if settings["stop_words"] else ()
    try:
        words = Words(**{key: settings.pop(key) for key in _WORD_SETTINGS if key in settings})
    except ValueError as error:
        raise FilterdError(f"cannot use the recipe {name}: {error}.") from None
    training = Training(**settings)
    needed = _PACKAGES.get(words.stemmer, []) + _PACKAGES.get(training.features, [])
    require(f"the recipe {name}", *needed)
    return LabRecipe(name, words, training, trusted_authserv_id)


def is_blend(recipe: LabRecipe, learner: str) -> bool:
    return recipe.words is None and learner in BLENDED


def require_servable(recipe: LabRecipe) -> None:
    if recipe.training.features != "words":
        raise FilterdError(
            f"the daemon serves no embeddings, which {recipe.name} uses."
            " Pass a recipe of words, or use filterd-train export."
        )


def _settings(name: str) -> dict[str, Any]:
    parts = name.lower().split("+")
    unknown = [part for part in parts if part not in PRESETS]
    if not unknown:
        return _joined(parts)
    if Path(name).suffix.lower() == ".toml" or "/" in name or Path(name).is_file():
        return _from_file(Path(name))
    if DEFAULT in unknown:
        raise FilterdError(f"the recipe {DEFAULT} stands alone. Join other presets with +.")
    raise FilterdError(
        f"{unknown[0]!r} is not a recipe. Pass a TOML file, {DEFAULT},"
        f" or any of these joined by +: {', '.join(PRESETS)}."
    )


def _joined(parts: list[str]) -> dict[str, Any]:
    """A preset of one setting refines a larger one, in either order, and never its like."""
    setters: dict[str, str] = {}
    for part in sorted(parts, key=lambda part: -len(PRESETS[part])):
        for key in PRESETS[part]:
            earlier = setters.get(key, part)
            if earlier != part and len(PRESETS[earlier]) == 1:
                raise FilterdError(
                    f"{earlier} and {part} both set {key}, so + cannot join them. Pass one,"
                    " or to compare them, put a space between."
                )
            setters[key] = part
    return {key: PRESETS[part][key] for key, part in setters.items()}


def _from_file(path: Path) -> dict[str, Any]:
    if not (table := read_toml(path)):
        raise FilterdError(f"{path} holds no settings. docs/lab.md lists them.")
    settings = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in _SETTINGS:
            raise FilterdError(
                f"{key} in {path} is not a setting. These are: {', '.join(_SETTINGS)}."
            )
        if isinstance(value, str) and name != "sentence_model":
            value = value.strip().lower()
        if (name, value) == ("stop_words", "english"):
            value = True  # As scikit-learn spells it.
        try:
            settings[name] = msgspec.convert(value, _SETTINGS[name], strict=False)
        except msgspec.ValidationError as error:
            choices = [kind for kind in get_args(_SETTINGS[name]) if isinstance(kind, str)]
            cause = f"expected {' or '.join(choices)}" if choices else str(error).replace("`", "")
            raise FilterdError(f"{key} in {path} cannot be {value!r}: {cause}.") from None
    if (model := settings.get("sentence_model")) and (path.parent / model).is_dir():
        settings["sentence_model"] = str(path.parent / model)
    return settings


def _stop_words(name: str, settings: dict[str, Any]) -> tuple[str, ...]:
    if settings.get("language", "english") != "english":
        raise FilterdError(f"the stop words built in are English. List your own in {name}.")
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return tuple(sorted(ENGLISH_STOP_WORDS))
