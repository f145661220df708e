"""How other programs are to lay out a conversation for a model, and where its replies end."""

import json

from lmstudio.text.conversation import Turn, form_of, transcribe
from lmstudio.text.tokenizers.pretrained import PretrainedTokenizer
from lmstudio.text.vocabulary import EOS


def template_of(tokenizer: PretrainedTokenizer) -> str:
    """In Jinja: the model's own template, or else the plain form in which it chats here."""
    if not (form := form_of(tokenizer)):
        return tokenizer.chat_template

    def text(*parts: str) -> str:
        written = "".join(tokenizer.end_mark if part == EOS else part for part in parts)
        return "{{ " + json.dumps(written, ensure_ascii=False) + " }}"

    said = "{{ message['content'] | trim }}"
    return (
        text(*tokenizer.opening)
        + "{% for message in messages %}{% if message['role'] == 'assistant' %}"
        + (text(form.assistant) + said + text(form.assistant_end))
        + "{% elif message['role'] == 'user' %}"
        + (text(form.user) + said + text(form.user_end))
        + "{% elif message['content'] %}"
        + (said + text(form.user_end))
        + "{% endif %}{% endfor %}{% if add_generation_prompt %}"
        + text(tokenizer.trimmed(form.assistant))
        + "{% endif %}"
    )


def end_marks(tokenizer: PretrainedTokenizer) -> list[str]:
    """First the one that ends a reply, which a template need not share with the model's config."""
    tokens, replies = transcribe([Turn("user", "a"), Turn("assistant", "b")], tokenizer)
    own = [tokens[n] for n in replies.nonzero()[0] if tokens[n] in tokenizer.marks]
    return list(dict.fromkeys([*own, tokenizer.end_mark, *tokenizer.closing]))
