"""What to suggest about a text that has just been opened."""

from functools import partial

from lmstudio.gui.widgets.panels import Notice
from lmstudio.gui.workspace import Workspace
from lmstudio.text.fitting import idle_options


def suggest_options(notice: Notice, workspace: Workspace) -> str:
    """Gives the words that it showed, if any."""
    corpus = workspace.corpus
    assert corpus
    if not corpus.options.lines and corpus.library.looks_like_a_list():
        notice.show_hint(
            "This looks like a list, with one item to a line.",
            ("Read it as a list", partial(workspace.change_options, lines=True, shuffle=True)),
        )
    elif corpus.library.has_boilerplate() and corpus.options.clean != "textbook":
        notice.show_hint(
            "This text has a Project Gutenberg header and licence, which are not the book.",
            ("Drop them", partial(workspace.change_options, strip_boilerplate=True)),
        )
    elif not corpus.tokenizer.keeps_spaces and (
        idle := idle_options(corpus.options, corpus.tokenizer)
    ):
        notice.show_hint(idle[0])
    else:
        return ""
    return notice.words.text()
