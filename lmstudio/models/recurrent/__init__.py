"""Recurrent networks: the plain RNN, the GRU and the LSTM. Start reading at `network.py`."""
