"""Training the presets, and every figure that is quoted for them."""
