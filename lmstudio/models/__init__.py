"""The language models, all behind the protocol in `protocol.py`."""
