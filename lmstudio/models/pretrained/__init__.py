"""Models that others have trained, run by transformers and fine-tuned through peft."""
