"""What a task writes and opens: presets, the zoo, `.keras` files and SavedModels."""
