"""The lessons, in the order of the chapter."""

from lmstudio.lessons.course import counting, gradients, onwards, recurrence, sequences, texts

COURSE = (
    sequences.SINE,
    texts.TOKENS,
    texts.ZIPF,
    counting.SMOOTHING,
    counting.PERPLEXITY,
    sequences.ERRORS,
    recurrence.STATE,
    recurrence.PRODUCT,
    recurrence.BATCHES,
    recurrence.BY_HEART,
    gradients.EXPLODING,
    gradients.VANISHING,
    onwards.CODE,
    onwards.ONE_SENTENCE,
)
