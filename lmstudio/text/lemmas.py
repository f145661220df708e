"""The dictionary form of a word, by simplemma's word lists."""

from lmstudio.text.spelling import lower

_DICTIONARIES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}


def has_lemmas(language: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return _DICTIONARIES.get(language, language) in SUPPORTED_LANGUAGES


def lemma(word: str, language: str) -> str:
    """Numbers, marks and addresses stay as they are."""
    from simplemma import lemmatize

    if not word[0].isalpha() or any(mark in word for mark in "./@"):
        return word
    if language == "en" and "'" in word:  # the library would make “it's” its, and “won't” will
        return word
    if language == "tr":  # the library would lower I to i
        word = lower(word, language)
    found = lemmatize(word, _DICTIONARIES.get(language, language))
    return found if len(found.split()) == 1 else word
