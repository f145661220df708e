"""Taking work away: model files, ONNX, ARPA and HTML reports."""
