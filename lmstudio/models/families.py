"""Every kind of model."""

from typing import TYPE_CHECKING, get_args

from lmstudio.models.architecture import Architecture
from lmstudio.models.counts.architecture import Counts
from lmstudio.models.mixture.architecture import Mixture
from lmstudio.models.networks import AnyNetwork
from lmstudio.models.pretrained.architecture import Pretrained

# The choices to train, the default first. A mixture is made from a finished run.
_CHOICES: tuple[type[Architecture], ...] = (*get_args(AnyNetwork), Counts, Pretrained)
KINDS = {str(kind.__struct_config__.tag): kind for kind in _CHOICES}
FINE_TUNED = next(name for name, kind in KINDS.items() if kind.pretrained)
TYPED = next(name for name, kind in KINDS.items() if "cell" in kind.implied_by)

if TYPE_CHECKING:
    AnyArchitecture = Architecture
else:
    AnyArchitecture = AnyNetwork | Counts | Pretrained | Mixture
