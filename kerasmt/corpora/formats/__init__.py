"""One reader a format. Each yields pairs, and notes in an `ReadReport` what it passed over."""
