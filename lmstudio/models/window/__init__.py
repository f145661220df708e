"""The window network: feed-forward over the last few tokens."""
