"""What each kind of model says about itself. All else works from these answers."""

from typing import ClassVar, Self

import msgspec

from lmstudio.base.arrays import Ints, Weights
from lmstudio.base.tasks import Task
from lmstudio.models.protocol import LanguageModel
from lmstudio.models.sizes import Sizes, TextShape


class Architecture(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """A subclass is a kind of model, and an instance one with all its sizes chosen."""

    label: ClassVar[str]
    trainable: ClassVar[bool] = False  # by gradient descent; otherwise `fit` makes the weights
    pretrained: ClassVar[bool] = False  # others trained it; its `weights` are only what we add
    one_hot: ClassVar[bool] = False  # whether it can take its tokens without an embedding
    implied_by: ClassVar[tuple[str, ...]] = ()  # giving one of these settings asks for this kind
    unused_settings: ClassVar[tuple[str, ...]] = ()  # of training, which mean nothing to this kind
    tokens_per_report: ClassVar[int] = 32  # what it writes in a moment, between chances to cancel

    vocabulary: int
    eos: int | None = None  # the id that ends a line, if the text is read by lines

    @classmethod
    def sized(cls, given: Sizes, text: TextShape) -> Self:
        """With the sizes that are given, and suitable ones for the rest."""
        raise NotImplementedError

    def continued(self, given: Sizes) -> Self:
        """What training that goes on from this model will make."""
        return self

    @classmethod
    def settings(cls, given: Sizes) -> set[str]:
        """The names of the sizes that mean something to this kind."""
        raise NotImplementedError

    def sizes(self) -> Sizes:
        """What `sized` needs to make this again."""
        raise NotImplementedError

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def as_trained(self) -> "Architecture":
        """The part of it that the settings of a run describe."""
        return self

    @property
    def summary(self) -> str:
        raise NotImplementedError

    @property
    def parameters(self) -> int:
        return 0

    @property
    def loose_operations(self) -> int:
        """How many each time step of training does one by one, for want of a kernel made for it."""
        return 0

    @property
    def stride(self) -> int | None:
        """If it reads a long text through a window that slides, how far that moves at a time."""
        return None

    @property
    def reach(self) -> int | None:
        """If it predicts from a fixed number of the last tokens, that number."""
        return None

    @property
    def exports(self) -> tuple[str, ...]:
        """The formats of export/formats.py that can hold it, beside our own."""
        return ()

    @property
    def caveat(self) -> str:
        """What to bear in mind beside any of its scores."""
        return ""

    @property
    def unexportable(self) -> str:
        """Why no format can hold it, if none can."""
        return ""

    def adapter_files(self, weights: Weights) -> dict[str, bytes]:
        """The folder of a .peft export, if that is among its `exports`."""
        raise NotImplementedError

    def memory(self, tokens: int) -> int:
        """Roughly the bytes that making it from this many tokens needs."""
        raise NotImplementedError

    def fit(self, ids: Ints, seams: Ints) -> Task[Weights]:
        """The weights, in one pass over a text. `seams` are where a new file begins."""
        raise NotImplementedError

    def holds(self, weights: Weights) -> bool:
        """Whether these are the weights of such a model, all of them and no others."""
        raise NotImplementedError

    def build(self, weights: Weights) -> LanguageModel:
        raise NotImplementedError
