"""Presets and `.keras` files, for a task or for any part of it."""
