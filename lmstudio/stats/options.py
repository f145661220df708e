"""What to report about a corpus."""

from dataclasses import dataclass

from lmstudio.base.language import mark
from lmstudio.base.settings import Settings, setting

AUTO, OWN = "auto", "own"  # stop lists: that of the text's language, and the user's words alone
MEASURES = {"log_dice": "logDice", "mi": "MI", "g2": "G²"}
METHODS = {"delta": "Cosine Delta", "model": "Count models", "network": "Networks (slow)"}
ATTRIBUTING = ("method", "disputed")  # the options of `attribute`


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
    stop_list: str | None = setting(
        None,
        "Stop list",
        "Hide punctuation and the stop words of a language, such as en or zh; auto takes the "
        "text's language, and own only the words that you list.",
        unset="none",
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
        None,
        "Keywords of",
        "List the words that set these apart: a group, a file, FIELD=VALUE as in year=..1899, or "
        "“first half”.",
    )
    against: str | None = setting(
        None, "Against", "What they are compared with, named in the same way.", unset="the rest"
    )
    along: str | None = setting(
        None, "Along", "A trend runs along this field, such as chapter, year or date."
    )
    by: str | None = setting(
        None,
        "Gather by",
        "Along dates, a point stands for all the documents of one day, month or year.",
        choices={"day": mark("Day"), "month": mark("Month"), "year": mark("Year")},
    )
    span: int = setting(
        5, "Span", "Collocates stand within this many tokens of a hit.", bounds=(1, 1_000_000)
    )
    min_together: int = setting(
        1,
        "At least",
        "List only the collocates that were seen this many times beside the query.",
        bounds=(0, 10**9),
    )
    rank_by: str = setting(
        "log_dice",
        "Rank by",
        "logDice finds typical partners, MI exclusive and often rare ones, and G² the surest.",
        choices=MEASURES,
    )
    segments: int = setting(
        10, "Segments", "A trend cuts the text into this many equal parts.", bounds=(1, 100_000)
    )
    names: bool = setting(False, "Names", "List the people and places, and who appears with whom.")
    method: str = setting(
        "delta",
        "Method",
        "Delta compares the commonest words. The others train a model of characters for each "
        "candidate, and the least surprised wins.",
        choices=METHODS,
    )
    disputed: str | None = setting(
        None,
        "Disputed",
        "Hold back a group, file or document of this name, or those with FIELD=VALUE, and ask who "
        "wrote them.",
    )
