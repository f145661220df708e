"""A fine-tuned model's adapters as the folder that peft's `from_pretrained` reads."""

import json

import numpy as np
import safetensors.numpy

from lmstudio.base.arrays import Weights
from lmstudio.models.pretrained.architecture import Pretrained
from lmstudio.models.pretrained.loading import WRAPPED, adapter_config


def adapter_files(model: Pretrained, weights: Weights) -> dict[str, bytes]:
    base, config = model.base, adapter_config(model.base, model.rank).to_dict()
    config |= {
        "base_model_name_or_path": base.name,
        "revision": base.revision if base.on_hub else None,
        "inference_mode": True,
    }
    arrays = {WRAPPED + name: np.ascontiguousarray(array) for name, array in weights.items()}
    return {
        "adapter_model.safetensors": safetensors.numpy.save(
            arrays, {"format": "pt", "producer": "Language Model Studio"}
        ),
        "adapter_config.json": json.dumps(config, indent=2, default=sorted).encode(),
    }
