"""GPT-2 with a head silenced, beside a hook in transformers, and the heads that get a name.

    .venv/bin/python -m benchmarks.heads

It downloads GPT-2, which is 550 MB. Layers and heads count from 0 here, as in papers.
"""

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from lmstudio.base.hub import Published
from lmstudio.base.tasks import finish
from lmstudio.inference.heads import ROLES, measure_heads
from lmstudio.inference.holding import with_holds
from lmstudio.models.pretrained.download import fetch
from lmstudio.models.protocol import HEAD, Hold, Part
from lmstudio.runs.saved import open_model

GPT2, LAYER, NUMBER = Published("openai-community/gpt2"), 9, 9
TEXT = "When Mary and John went to the store, John gave a drink to"


def main():
    finish(fetch(GPT2))
    model = open_model(GPT2.folder()).model
    ids, (mary, john) = model.encode(TEXT), model.encode(" Mary John")
    reference = AutoModelForCausalLM.from_pretrained(GPT2.folder())
    reference.transformer.h[LAYER].attn.c_proj.register_forward_pre_hook(
        lambda _, given: given[0].index_fill(-1, torch.arange(64) + 64 * NUMBER, 0)
    )
    with torch.no_grad():
        expected = reference(torch.tensor([ids.tolist()])).logits[0, -1].log_softmax(0).numpy()
    held = with_holds(model, [Hold(Part(LAYER, HEAD, NUMBER))])
    for name, each in (("as published", model), (f"head {LAYER}.{NUMBER} silenced", held)):
        found = each.core.predict(each.core.advance(each.start(), ids))
        print(
            f"{name}: Mary {np.exp(found[mary]):.1%}, John {np.exp(found[john]):.1%}; "
            f"log probabilities are off the hook's by up to {np.abs(found - expected).max():.1e}"
        )
    heads = measure_heads(model)
    for role, words in ROLES.items():
        print(f"{words}:", *(f"{each.layer}.{each.head}" for each in heads if each.role == role))


if __name__ == "__main__":
    main()
