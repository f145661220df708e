"""Beyond the chapter: the code itself, and the models that came after."""

from collections.abc import Callable

from lmstudio.base.language import mark
from lmstudio.base.tasks import finish
from lmstudio.inference.inspection import attention_of, inspect_text
from lmstudio.lessons.steps import PRETRAINED, Evidence, Facts, Lesson, Scene, Step
from lmstudio.lessons.surprise import bits_by_word

_SENTENCE = "She put the kettle on the stove and waited for the water to boil."
LADDER = {
    "trigram": mark("Trigram"),
    "tanh": mark("RNN"),
    "lstm": mark("LSTM"),
    "transformer": mark("Transformer"),
    PRETRAINED: mark("Pretrained"),
}


def _tokens_read(seen: Evidence) -> Facts:
    manifest = seen.run("tanh").manifest
    tokens = manifest.latest.step * manifest.plan.batch * manifest.plan.bptt
    return {"tokens": tokens, "passes": tokens / manifest.corpus.train_tokens}


def _window_inputs(seen: Evidence) -> Facts:
    model = seen.run("window").manifest.plan.neural
    window = model.reach or 0
    return {"inputs": window * model.embedding, "window": window, "embedding": model.embedding}


def _scores(seen: Evidence) -> Facts:
    steps = seen.run("transformer").manifest.plan.bptt
    return {"scores": steps**2, "steps": steps}


def _rung(number: int) -> Scene:
    return Scene("sentence", models=tuple(LADDER)[:number], text=_SENTENCE)


def _bits(*keys: str) -> Callable[[Evidence], Facts]:
    def measure(seen: Evidence) -> Facts:
        return {key: finish(bits_by_word(seen.model(key), seen.text)).sum() for key in keys}

    return measure


def _attended(seen: Evidence) -> Facts:
    attention = attention_of(inspect_text(seen.model("transformer"), _SENTENCE), 0)
    shares = 100 * attention.of_head(None, -1)
    return {"itself": float(shares[-1]), "others": float(shares[:-1].sum())}


CODE = Lesson(
    "code",
    "Show the code",
    (
        Step(
            "code.recurrent",
            "A run as a script",
            "All that a run does fits in about a hundred lines of plain PyTorch. **Save the "
            "script…** writes it with its token ids, to run without this app. Any run of yours has "
            "one too, under **Actions** in the list of runs.",
            Scene("code", "", ("tanh",)),
            "In `train`, find the five marked lines: forward, loss, backward, clip and update. The "
            "top says where the script differs from the run.",
            "How many tokens does it read in all its steps?",
            "It reads {tokens}: STEPS × BATCH × TIME_STEPS. That is {passes} passes over the text.",
            _tokens_read,
        ),
        Step(
            "code.window",
            "A window network",
            "For another kind of model, the class `Body` changes, and the batches and the loop "
            "stay as they are.",
            Scene("code", "INPUTS, HIDDEN", ("window",)),
            "`torch.cat` lays the last few embeddings side by side, as the input of an ordinary "
            "layer.",
            "How many numbers go into that layer for one prediction?",
            "{inputs} do: {window} tokens of {embedding} numbers each.",
            _window_inputs,
            0,
        ),
        Step(
            "code.transformer",
            "A transformer",
            "A transformer has no state. Each token makes a query, compares it with the key of "
            "every token so far, and takes a weighted mean of their values.",
            Scene("code", "INPUTS, HIDDEN", ("transformer",)),
            "Attention is the lines from `scores` to `found`. The future is barred before the "
            "softmax.",
            "How many scores does one head work out for one stretch of TIME_STEPS tokens?",
            "It works out {steps} × {steps} = {scores}. The cost grows with the square of the "
            "context.",
            _scores,
            0,
        ),
    ),
)

ONE_SENTENCE = Lesson(
    "sentence",
    "From counts to a pretrained model",
    (
        Step(
            "sentence.counts",
            "Counts",
            "One sentence will be read by five kinds of model. The surprise at each word is in "
            "bits, −log₂ p, so that models with different tokens can be compared. First comes a "
            "trigram, which sees two characters. You can type a sentence of your own.",
            _rung(1),
            "Short, common words are cheap. Long words cost much, however well they fit.",
            "How many bits does the trigram need for the sentence?",
            "It needs {trigram}, so it gives the sentence one chance in 2 to that power.",
            _bits("trigram"),
        ),
        Step(
            "sentence.rnn",
            "A state",
            "A recurrent network has no fixed limit to its context. Its state can hold the whole "
            "word so far, and something of the words before.",
            _rung(2),
            "Compare the two columns, word by word.",
            "How many bits does the tanh RNN need?",
            "It needs {tanh}, against the trigram's {trigram}.",
            _bits("tanh", "trigram"),
        ),
        Step(
            "sentence.gates",
            "Gates",
            "An LSTM's gates choose what to write into its state, what to keep and what to show. "
            "So what it has read lasts longer.",
            _rung(3),
            "The gain is small on one sentence, and some words even cost more.",
            "How many bits does the LSTM need?",
            "It needs {lstm}, against the tanh RNN's {tanh}.",
            _bits("lstm", "tanh"),
        ),
        Step(
            "sentence.attention",
            "Attention",
            "A transformer does not squeeze the past into a state. At each token it looks back at "
            "all the tokens of its context, and shares its attention out among them.",
            Scene("inspect", "attention", ("transformer",), text=_SENTENCE),
            "Nothing lies above the diagonal, where the future is. Change the **Head**: each has "
            "its own reach. Point at a cell to read it.",
            "In layer 1, with the mean of the heads, what percentage of its attention does the "
            "last token give to itself?",
            "It gives itself {itself}%, and the tokens before it {others}%.",
            _attended,
            0.1,
        ),
        Step(
            "sentence.transformer",
            "Attention, on little text",
            "That transformer has read the same few stories as the others, for as many steps.",
            _rung(4),
            "It is in the same league as the recurrent networks. Attention alone works no wonder.",
            "How many bits does the transformer need?",
            "It needs {transformer}, against the LSTM's {lstm}.",
            _bits("transformer", "lstm"),
        ),
        Step(
            "sentence.pretrained",
            "Attention, on a great deal of text",
            "DistilGPT2 is a transformer too, with 82 million weights, trained on a great many web "
            "pages. Its task was the same: predict the next token.",
            _rung(5),
            "Look at `water` and `boil`. Only this model knows what a kettle is for.",
            "How many bits does the pretrained model need?",
            "It needs {pretrained}, against {transformer} for the small transformer and {trigram} "
            "for the trigram.",
            _bits(PRETRAINED, "transformer", "trigram"),
        ),
    ),
)
