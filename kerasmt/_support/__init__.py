"""The few helpers that serve every other package."""
