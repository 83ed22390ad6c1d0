import onnx

# These tests hold descodec to what a recent onnx reads and refuses.
if onnx.defs.onnx_opset_version() < 25:
    collect_ignore_glob = ["test_*.py"]
