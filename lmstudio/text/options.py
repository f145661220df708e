"""How a text is turned into tokens."""

import io
from dataclasses import dataclass, replace
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.settings import Settings, setting
from lmstudio.text.dictionary import tidied
from lmstudio.text.languages import language_code

UNITS = {"char": "Character", "word": "Word", "whitespace": "Whitespace", "subword": "Subword"}
NOUNS = {"char": "character", "word": "word", "whitespace": "word", "subword": "subword"}
CLEANINGS = {"none": "None", "letters": mark("Letters only"), "textbook": mark("Textbook (a–z)")}
COLUMNS = ("column", "group")  # the options that name a column of a table
PAIRING = ("pairs", "question", "answer", "reply_as")
SELECTING = ("group", "where", "chapters", "about", "edits")  # they need no reading again
# These hold lines, and in a command each line follows this flag.
LINE_FLAGS = {"words": "--word", "where": "--where", "about": "--about-row", "edits": "--edit"}
LINE_FLAGS |= {"cell": "--equation"}  # a setting of training


@dataclass(frozen=True)
class TextOptions(Settings):
    tokens: str = setting(
        "char",
        "Unit",
        "What counts as one token: a character, a word or punctuation mark, whatever stands "
        "between spaces, or a frequent piece of a word.",
        choices=UNITS,
    )
    clean: str = setting(
        "none",
        "Cleaning",
        "Keep the text as written, keep lower-case letters of any script, or keep a to z as the "
        "textbook does.",
        choices=CLEANINGS,
    )
    lines: bool | None = setting(
        None,
        "One item per line",
        "Each non-empty line is a sentence or item that ends in <eos>; on auto, training reads a "
        "list of short items so.",
    )
    shuffle: bool | None = setting(
        None,
        "Shuffle the lines",
        "The lines are independent, like names, so their order is mixed; on auto, training "
        "shuffles a list of short items.",
    )
    strip_boilerplate: bool | None = setting(
        None,
        "Drop header and licence",
        "Leave out what Project Gutenberg or Aozora Bunko put around a book; auto does, except "
        "with the textbook's cleaning.",
    )
    min_freq: int | None = setting(
        None,
        "Minimum count",
        "Rarer tokens become <unk>; left on auto, a word model drops words seen once so that it "
        "learns to expect new ones.",
        bounds=(0, 1_000_000_000),
    )
    max_vocab: int | None = setting(
        None,
        "Vocabulary limit",
        "The largest vocabulary, special tokens included; the rarest tokens become <unk>.",
        bounds=(2, 100_000_000),
    )
    max_tokens: int | None = setting(
        None,
        "Token limit",
        "Use only this many tokens, from the start.",
        bounds=(1, 10**10),
        unset="all",
    )
    held_out: float | None = setting(
        None,
        "Held-out share",
        "The part kept from the model to test it on; auto is 0.1, up to 200,000 tokens.",
        bounds=(0.001, 0.9),
    )
    reserved: bool = setting(
        False, "Reserve <pad> <bos> <eos>", "Set ids aside for padding and for a text's two ends."
    )
    merges: int = setting(
        1000,
        "Subword merges",
        "How many times the commonest pair of pieces is joined into a new subword.",
        bounds=(1, 50_000),
    )
    encoding: str | None = setting(
        None, "Encoding", "How the files store letters, such as utf-8 or gbk; auto detects it."
    )
    language: str | None = setting(
        None,
        "Language",
        "A code such as en, fr or ja, for the rules that depend on it, such as French elision, "
        "Turkish case and lemmas; auto detects it.",
    )
    fold_case: bool = setting(False, "Fold case", "Upper and lower case count as one.")
    words_only: bool = setting(False, "Words only", "Punctuation and symbols are not tokens.")
    lemmas: bool = setting(
        False, "Lemmas", "Words are counted by their dictionary form, so that “went” is “go”."
    )
    column: str | None = setting(
        None,
        "Text column",
        "The column of a table, or field of JSON, that holds the text; auto takes a clear winner.",
    )
    group: str | None = setting(
        None,
        "Group by",
        "The field that documents are grouped by, such as a column, folder, name1 or year; auto is "
        "the file, and in a chat the sender.",
    )
    where: str | None = setting(
        None,
        "Only where",
        "Keep the documents with FIELD=VALUE, in any letter case; a|b is either, and 1900..1950 a "
        "range. Several must all hold.",
        unset="all",
    )
    chapters: bool = setting(
        False,
        "Chapters are documents",
        "Each chapter of a book is a document of its own, with the field “chapter”.",
    )
    about: str | None = setting(
        None,
        "Table of fields",
        "A table with a row to a file, matched by its name. Its columns become fields.",
        unset="none",
    )
    edits: str | None = setting(
        None,
        "Edited fields",
        "Set a field of a file, as emma.txt,author,Austen, or of some of its rows or chapters, as "
        "posts.csv#1-40,topic,sport.",
        unset="none",
    )
    plain: bool = setting(
        False,
        "Read as plain text",
        "Read tables, JSON, XML, subtitles and chats as they are written, with all their markup.",
    )
    pairs: bool | None = setting(
        None,
        "Questions and answers",
        "Each row is an example to teach, and only its answer is learnt; on auto, training reads "
        "a table or JSON of questions and answers so.",
    )
    question: str | None = setting(
        None, "Question column", "The column that holds the questions; auto goes by its name."
    )
    answer: str | None = setting(
        None, "Answer column", "The column that holds the answers; auto goes by its name."
    )
    reply_as: str | None = setting(
        None,
        "Reply as",
        "In a chat, the sender whose replies to the others are learnt.",
        unset="nobody",
    )
    words: str | None = setting(
        None,
        "Dictionary",
        "Your own words, one to a line. Each is kept whole; a|b is cut at the bar; and "
        "Ahab = Captain Ahab, the old man counts the others as the first.",
        unset="none",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.language is not None:
            object.__setattr__(self, "language", language_code(self.language))
        object.__setattr__(self, "words", tidied(self.words))
        for name in ("where", "about", "edits"):
            lines = (getattr(self, name) or "").split("\n")
            object.__setattr__(self, name, "\n".join(filter(None, map(str.strip, lines))) or None)
        if self.pairs is None and (self.question or self.answer or self.reply_as):
            object.__setattr__(self, "pairs", True)
        if self.shuffle and self.lines is None:
            object.__setattr__(self, "lines", True)
        if self.shuffle and not self.lines:
            raise StudioError(
                tr("Shuffling mixes lines."), tr("Read one item per line."), lines=True
            )
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise StudioError(
                tr(
                    "“{encoding}” is not a known encoding. Try utf-8, utf-16, cp1252 or gbk.",
                    encoding=self.encoding,
                )
            ) from None

    def selecting(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SELECTING if getattr(self, name)}

    def unselected(self) -> "TextOptions":
        """For all that is read, or for another text."""
        return replace(self, group=None, where=None, chapters=False, about=None, edits=None)

    def conditions(self) -> list[str]:
        lines = self.where.split("\n") if self.where else []
        return [line if "=" in line else line.replace("＝", "=", 1) for line in lines]

    def fields_named(self) -> list[str]:
        filtered = [condition.partition("=")[0].strip() for condition in self.conditions()]
        return [self.group, *filtered] if self.group else filtered

    @property
    def drops_boilerplate(self) -> bool:
        """The textbook counted the licence too, and its cleaning is there to give its counts."""
        given = self.strip_boilerplate
        return self.clean != "textbook" if given is None else given
