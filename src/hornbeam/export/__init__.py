"""A whole model as ONNX, SQL or plain Python."""
