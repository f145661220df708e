"""One step of a plain recurrent layer in real numbers, as two products and as one."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.inference.inspection import inspect_text
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import Unrolls


@dataclass(frozen=True, eq=False)
class WorkedStep:
    token: str
    x: Floats  # [inputs]
    h: Floats  # [hidden], the state before the token
    w_xh: Floats  # [inputs, hidden]
    w_hh: Floats  # [hidden, hidden]
    b_h: Floats
    new_h: Floats  # as the model itself found it

    @property
    def two_products(self) -> Floats:
        return self.x @ self.w_xh + self.h @ self.w_hh

    @property
    def one_product(self) -> Floats:
        beside, stacked = np.concatenate([self.x, self.h]), np.concatenate([self.w_xh, self.w_hh])
        return np.asarray(beside @ stacked)


def last_step(model: TextModel, text: str) -> WorkedStep:
    inspection = inspect_text(model, text)
    core, states = model.core, inspection.trace[0]["hidden"]
    assert isinstance(core, Unrolls)
    weights = core.cell_layer(0).weights
    return WorkedStep(
        inspection.spans[-1].token,
        core.input_of(int(inspection.ids[-1])),
        states[-2] if len(states) > 1 else np.zeros_like(states[0]),
        weights["W_xh"],
        weights["W_hh"],
        weights["b_h"],
        states[-1],
    )
