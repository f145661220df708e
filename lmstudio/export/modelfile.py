"""The Modelfile beside a GGUF file, from which `ollama create` makes a model."""

import re
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.files import writing
from lmstudio.base.language import tr
from lmstudio.export import checksum
from lmstudio.export.chat_template import end_marks, template_of
from lmstudio.inference.sampling import SampleSettings
from lmstudio.text.conversation import form_of
from lmstudio.text.tokenizers.pretrained import PretrainedTokenizer
from lmstudio.text.vocabulary import EOS

_OPENING = "# Language Model Studio ({})\n"
_BLANK = "\ufdd0"  # stands for what is said in a turn


def path_for(out: Path) -> Path:
    """The name that Ollama looks for, unless another Modelfile has it."""
    usual = out.with_name("Modelfile")
    return usual if is_free(usual, out) else out.with_suffix(".Modelfile")


def is_free(path: Path, out: Path) -> bool:
    """Whether nothing is there, or just what an earlier export to `out` wrote."""
    with writing(path):
        if not path.is_file():
            return not path.exists()
        data = path.read_bytes()
    ours = data.startswith(_OPENING.partition("{")[0].encode()) and not checksum.was_edited(data)
    return ours and f"\nFROM ./{out.name}\n".encode(errors="replace") in data


def text_for(out: Path, tokenizer: PretrainedTokenizer) -> str:
    if not out.name.isprintable():  # Ollama drops such characters, and a line end begins a command
        raise StudioError(
            tr("Ollama cannot read a file name that has a line break or an unusual space."),
            tr("Choose another name."),
        )
    sampling, form = SampleSettings(), form_of(tokenizer)
    stops = end_marks(tokenizer) + (
        [form.assistant_end] if form and form.assistant_end != EOS else []
    )
    lines = [
        f"FROM ./{out.name}",  # all the rest of a line is its value, unless a quote opens that
        f'TEMPLATE """{_go_template(tokenizer)}"""',
        *(f'PARAMETER stop """{stop}"""' for stop in stops if '"' not in stop),
        f"PARAMETER temperature {sampling.temperature}",
        f"PARAMETER top_p {sampling.top_p}",
        "PARAMETER repeat_penalty 1",  # Ollama's own would steer away from a taught answer
    ]
    return checksum.stamped(_OPENING.format(checksum.BLANK) + "\n".join(lines) + "\n")


def _go_template(tokenizer: PretrainedTokenizer) -> str:
    """Ollama's templates are in Go's language. This one is made of what the model's own puts
    between the turns, so it has the same system prompt when none is given."""
    opening, asking, between, ready = _around(tokenizer, "user", "assistant", "user")
    try:
        before, after, _ = _around(tokenizer, "system", "user")
    except Exception:  # the template takes no system prompt, so that opens the first message
        before, after = opening, "\n\n"
    asked = next(ready[:n] for n in range(len(ready), -1, -1) if asking.startswith(ready[:n]))
    gap = _go(asking.removeprefix(asked))  # mostly nothing, or a space that a reply may bring along
    mend = f'[if ne (printf "%.1s" .Content) {gap}][{gap}][end]' * (asking != asked)
    template = (
        f"[if .System][{_go(before)}][.System][{_go(after)}][else][{_go(opening)}][end]"
        f'[range .Messages][if eq .Role "user"][.Content][{_go(asked)}]'
        f'[else if eq .Role "assistant"]{mend}[.Content][{_go(between)}][end][end]'
        f"[{_go(ready.removeprefix(asked))}]"
    )
    return template.replace('[""]', "").replace("[", "{{ ").replace("]", " }}")


def _around(tokenizer: PretrainedTokenizer, *roles: str) -> list[str]:
    """What stands before, between and after such turns. Ollama adds the opening mark itself."""
    messages = [{"role": role, "content": _BLANK} for role in roles]
    text = tokenizer.fill_template(messages, True, template_of(tokenizer))
    return tokenizer.trimmed(text).removeprefix("".join(tokenizer.opening)).split(_BLANK)


def _go(text: str) -> str:
    """A string in Go's syntax, in which nothing can end the line, the quotes or the brackets."""

    def escaped(found: re.Match[str]) -> str:
        return r"\n" if found[0] == "\n" else f"\\U{ord(found[0]):08x}"

    return '"' + re.sub(r'["\\\[\]]|[^\w -~]', escaped, text) + '"'
