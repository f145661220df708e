"""The names by which model files knew the tokenizers."""

from lmstudio.text.cleaning import normalise
from lmstudio.text.tokenizers import Stored as Tokenizer
from lmstudio.text.tokenizers.protocol import Span

__all__ = ["Span", "Tokenizer", "normalise"]
