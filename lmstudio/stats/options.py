"""What to report about a corpus."""

from dataclasses import dataclass

from lmstudio.base.settings import Settings, setting


@dataclass(frozen=True)
class StatsOptions(Settings):
    ngram: int = setting(1, "N-gram order", "Count runs of this many tokens.", bounds=(1, 16))
    top: int = setting(10, "Rows", "How many of the commonest to list.", bounds=(0, 10**9))
    search: str | None = setting(
        None,
        "Search",
        "List only n-grams that contain this; * stands for any letters and ? for one.",
        unset="Search, with * and ?",
    )
    stop_top: int = setting(
        0,
        "Hide the top",
        "Hide n-grams with one of this many commonest tokens, the usual stop words.",
        bounds=(0, 10**9),
    )
    stop_words: str | None = setting(
        None,
        "Hide these",
        "Your own stop words, with spaces or commas between them.",
        unset="the, and, of",
    )
    concordance: str | None = setting(
        None,
        "Concordance",
        "Show this token or phrase in context, with its dispersion and neighbours.",
    )
    keywords: str | None = setting(
        None, "Keywords of", "List the words that set the file with this name apart from the rest."
    )
