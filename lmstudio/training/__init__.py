"""Settings, presets, batches, optimizers and the training loop."""
