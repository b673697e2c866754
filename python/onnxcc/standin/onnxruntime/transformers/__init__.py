"""Of ONNX Runtime's tools for transformers, what running a model needs."""
