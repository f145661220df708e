"""Text to tokens and back: one protocol, and a class for each unit."""

from lmstudio.text.tokenizers.characters import Characters
from lmstudio.text.tokenizers.pretrained import PretrainedTokenizer
from lmstudio.text.tokenizers.subwords import Subwords
from lmstudio.text.tokenizers.words import Whitespace, Words

# msgspec tells them apart by their tags
Stored = Characters | Words | Whitespace | Subwords | PretrainedTokenizer
BY_UNIT = {kind.unit: kind for kind in (Characters, Words, Whitespace, Subwords)}
