"""Cut a word down to its stem or lemma. A library is imported only for a recipe that asks."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Literal

from filterd.extras import optional

Stemmer = Literal["none", "porter", "snowball", "lemma"]

# Anything longer is no word, and Porter's rules recurse once for each letter of "yyyy...".
_LONGEST_WORD = 40
_WORDS_REMEMBERED = 100_000
# nltk imports these if it can, which takes seconds: a worker that did so would be taken for stuck.
_OPTIONAL_FOR_NLTK = "scipy", "sklearn", "pandas"
# Snowball names its languages, and simplemma takes their codes.
_CODES = {
    "danish": "da",
    "dutch": "nl",
    "english": "en",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "hungarian": "hu",
    "italian": "it",
    "norwegian": "nb",
    "portuguese": "pt",
    "romanian": "ro",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
}


def check_language(stemmer: Stemmer, language: str) -> None:
    if language not in _CODES:
        raise ValueError(f"language must be one of {', '.join(_CODES)}")
    if stemmer == "porter" and language != "english":
        raise ValueError("Porter stems only English: use snowball")


@cache
def stemming(stemmer: Stemmer, language: str) -> Callable[[str], str]:
    """Raise FilterdError if the library is missing."""
    stem = _load(stemmer, language)
    remembered = lru_cache(_WORDS_REMEMBERED)(stem)
    return lambda word: remembered(word) if len(word) <= _LONGEST_WORD else word


def _load(stemmer: Stemmer, language: str) -> Callable[[str], str]:
    if stemmer == "lemma":
        simplemma = optional("a recipe with lemmas", "simplemma")
        return partial(simplemma.lemmatize, lang=_CODES[language])
    nltk = optional("a recipe with stems", "nltk.stem", without=_OPTIONAL_FOR_NLTK)
    stem: Callable[[str], str] = (
        nltk.PorterStemmer() if stemmer == "porter" else nltk.SnowballStemmer(language)
    ).stem
    return stem
