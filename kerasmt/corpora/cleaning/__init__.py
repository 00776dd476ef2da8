"""Finding the pairs that are not worth training on, from the corpus alone."""

REASONS = {
    "blank": "a side is empty",
    "duplicate": "the same pair came before",
    "copy": "both sides are the same",
    "swapped": "each side is in the other's language",
    "language": "a side is in a wrong language",
    "length": "one side is far longer",
    "unrelated": "the sides do not translate each other",
}
