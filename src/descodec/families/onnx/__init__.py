"""ONNX models: reading them without their weights, checking them, and comparing them."""

MODEL = "onnx.ModelProto"
TENSOR = "onnx.TensorProto"
