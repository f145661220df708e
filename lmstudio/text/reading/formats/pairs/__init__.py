"""Questions with their answers, and whole conversations, as examples to teach a model."""
