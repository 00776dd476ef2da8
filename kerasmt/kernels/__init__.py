"""The fast paths behind the layers and search: fused loops, XLA and top-k."""
