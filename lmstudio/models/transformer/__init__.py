"""The transformer: each token attends to those before it. Start reading at network.py."""
