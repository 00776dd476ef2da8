"""The ONNX export, which `kerasmt.runtime` runs."""
