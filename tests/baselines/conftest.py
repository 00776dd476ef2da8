import numpy as np
import pytest


@pytest.fixture(scope="session")
def zipf_text():
    """Sentences with enough repeats at every order for the discounts to be estimated."""

    def generate(sentences, seed):
        random = np.random.default_rng(seed)
        text = []
        for length in random.integers(1, 12, sentences):
            ranks = np.minimum(random.zipf(1.5, length), 3000)
            text.append(" ".join(f"w{rank}" for rank in ranks))
        return text

    return generate
