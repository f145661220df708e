"""A pretrained model's own tokenizer.

Its tokens are runs of bytes, and a rare character takes several. A token is named by the text that
it spells, with any bytes that are only a part of a character written as ⟨E6-9C⟩.
"""

import codecs
import copy
import functools
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.hub import Published
from lmstudio.base.language import tr
from lmstudio.text.tokenizers.protocol import Span, Tokenizer
from lmstudio.text.vocabulary import Vocabulary

# transformers imports its parts on first use, and two threads doing so at once find some missing.
LOADING = threading.RLock()

_STRAY_BYTES = re.compile("[\udc80-\udcff]+")  # as the error handler surrogateescape gives them
# Byte-level tokenizers store each byte as a letter: itself if it can be printed, or one from Ā on.
_PRINTABLE = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + n): byte for n, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}


@dataclass(frozen=True, eq=False)
class Pieces:
    backend: Any  # a tokenizers.Tokenizer
    names: tuple[str, ...]  # by id
    spelling: dict[str, bytes]  # by name; nothing for a special token
    opening: tuple[int, ...]  # what the tokenizer puts before every text
    boundary: int  # what a text's first token is predicted from, if there is no opening
    unknown: int | None
    template: str  # for chat, or nothing
    named: dict[str, str]  # the marks under the names that a template uses, such as eos_token


class PretrainedTokenizer(Tokenizer, frozen=True, kw_only=True, tag="pretrained"):
    unit, pretrained = "subword", True
    held_out_limit = 5000  # such a model scores only some hundreds of tokens a second

    base: Published
    closing: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        return "token"

    @functools.cached_property
    def pieces(self) -> Pieces:
        return _load(self.base, self.base.folder())

    @property
    def last_tokens(self) -> tuple[str, ...]:
        return self.closing

    @functools.cached_property
    def marks(self) -> frozenset[str]:
        silent = (name for name, data in self.pieces.spelling.items() if not data)
        return frozenset([*silent, *self.closing])

    @property
    def end_mark(self) -> str:
        return self.closing[0] if self.closing else self.pieces.names[self.pieces.boundary]

    @property
    def opening(self) -> tuple[str, ...]:
        return tuple(self.pieces.names[number] for number in self.pieces.opening)

    @property
    def chat_template(self) -> str:
        return self.pieces.template

    def fill_template(self, messages: list[dict[str, Any]], ask: bool, other: str = "") -> str:
        """transformers fills it in Jinja's sandbox, where it can reach nothing else."""
        with LOADING:
            from transformers.utils.chat_template_utils import render_jinja_template

        names: dict[str, Any] = self.pieces.named | {"enable_thinking": False}
        texts, _ = render_jinja_template(
            [messages],
            chat_template=other or self.chat_template,
            add_generation_prompt=ask,
            **names,
        )
        return str(texts[0])

    def letters(self, text: str) -> list[str]:
        """By name where possible, since some tokenizers put a space before every text."""
        known = self.pieces.spelling
        return [name for one in text for name in ([one] if one in known else self.split(one))]

    def spelling(self, token: str) -> bytes:
        return self.pieces.spelling.get(token, b"")

    def trimmed(self, typed: str) -> str:
        """A space belongs to the word after it, so alone it would lead the model astray."""
        return typed.removesuffix(" ") if typed[-2:-1].strip() else typed

    def vocabulary(self, size: int) -> Vocabulary:
        """A model may have more outputs than its tokenizer has tokens."""
        pieces = self.pieces
        spare = (f"⟨#{number}⟩" for number in range(len(pieces.names), size))
        return Vocabulary((*pieces.names[:size], *spare), 0, pieces.unknown)

    def spans(self, text: str, closed: bool = True) -> list[Span]:
        """The tokens that share a character each have all of it as their place."""
        names, encoded = self.pieces.names, self._encoded(text)
        return [Span(names[n], *at) for n, at in zip(encoded.ids, encoded.offsets, strict=True)]

    def split(self, text: str, closed: bool = True) -> list[str]:
        names = self.pieces.names
        return [names[number] for number in self._encoded(text).ids]

    def decoder(self, before: str = "") -> Callable[[str], str]:
        """A character is held back until its last byte, and dropped if that never comes."""
        spelling, utf8 = self.pieces.spelling, codecs.getincrementaldecoder("utf-8")("ignore")
        return lambda token: utf8.decode(spelling.get(token, b""))

    def _encoded(self, text: str) -> Any:
        whole = text.encode(errors="replace").decode()  # half a surrogate pair can be typed
        # Unlike `encode`, this lets other threads run meanwhile.
        return self.pieces.backend.encode_batch([whole], add_special_tokens=False)[0]


@functools.lru_cache(4)
def _load(base: Published, folder: Path) -> Pieces:
    """The folder is a part of the key, since the same weights can come with another template."""
    try:
        with LOADING:
            from transformers import AutoTokenizer

            own: Any = AutoTokenizer.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False
            )
        backend, (anchor, *_) = (
            copy.deepcopy(own.backend_tokenizer),
            own.encode("a", add_special_tokens=False),
        )
    except Exception as error:  # it raises whatever its many readers raise
        raise StudioError(
            tr(
                "The tokenizer of {title} is missing, damaged or needs code of its own.",
                title=base.title,
            ),
            tr("Get the model again, or choose another."),
        ) from error
    backend.no_truncation()
    backend.no_padding()
    backend.post_processor = None  # it would trim spaces from the tokens' places
    special = {n for n, token in backend.get_added_tokens_decoder().items() if token.special}
    spelling: dict[str, bytes] = {}
    for number, data in enumerate(_spellings(backend, anchor)):
        name = _STRAY_BYTES.sub(_as_numbers, data.decode(errors="surrogateescape"))
        if not name or name in spelling:
            name += f"⟨#{number}⟩"
        spelling[name] = b"" if number in special else data
    marked, marks = own.encode("a"), [own.bos_token_id, own.eos_token_id]
    # Many name an unknown token that they never use, since they can spell anything in bytes.
    lacks = own.unk_token_id not in marks and own.unk_token_id in backend.encode("\U00010330").ids
    template = own.chat_template or ""  # some have several, by name
    return Pieces(
        backend,
        tuple(spelling),
        spelling,
        tuple(marked[: marked.index(anchor)]),
        next((number for number in marks if number is not None), anchor),
        own.unk_token_id if lacks else None,
        template.get("default", "") if isinstance(template, dict) else template,
        own.special_tokens_map,
    )


def _spellings(backend: Any, anchor: int) -> list[bytes]:
    """Each token is decoded after another, since some drop their space at the start of a text."""
    size, skipped = max(backend.get_vocab().values()) + 1, len(backend.decode([anchor]))
    pairs = [(anchor, number) for number in range(size)]
    spellings = []
    for number, text in enumerate(backend.decode_batch(pairs, skip_special_tokens=False)):
        stored = backend.id_to_token(number) if "\ufffd" in text else ""
        if re.fullmatch("<0x[0-9A-F]{2}>", stored):
            spellings.append(bytes.fromhex(stored[3:5]))
        elif stored and _BYTE_OF.keys() >= set(stored):
            spellings.append(bytes(_BYTE_OF[letter] for letter in stored))
        else:
            spellings.append(text[skipped:].encode())
    return spellings


def _as_numbers(stray: re.Match[str]) -> str:
    return f"⟨{stray[0].encode(errors='surrogateescape').hex('-').upper()}⟩"


def is_fragment(token: str) -> bool:
    """Whether a token holds a part of a character."""
    return bool(re.search("⟨[0-9A-F]{2}[-⟩]", token))
