"""One reader a format. Each yields pairs, and notes in an `Account` what it passed over."""
