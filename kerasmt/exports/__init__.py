"""SavedModels and ONNX exports. Making either needs TensorFlow."""
