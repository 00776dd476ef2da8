"""From text to token ids and batches of them. It needs no Keras."""
