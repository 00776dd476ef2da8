"""Tasks that are not between two languages, each tested on inputs that it has not seen."""

import datetime
import itertools
import random

import numpy as np
import pytest

import kerasmt

pytestmark = pytest.mark.slow

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def dates():
    draw = random.Random(0)
    for days in draw.sample(range(20_000), 3000):
        date = datetime.date(1970, 1, 1) + datetime.timedelta(days)
        form = draw.choice(["{0} {1} {2}", "{1} {0}, {2}"])
        yield form.format(date.day, MONTHS[date.month - 1], date.year), date.isoformat()


def programs():
    forms = {
        "add {0} to {1} and store it in {2}": "{2} = {1} + {0}",
        "subtract {0} from {1} and store it in {2}": "{2} = {1} - {0}",
        "set {0} to the larger of {1} and {2}": "{0} = max ( {1} , {2} )",
        "print {0} if {1} is below {2}": "if {1} < {2} : print ( {0} )",
    }
    for names in itertools.permutations(["x", "y", "z", "i", "n", "total", "size", "cost"], 3):
        for text, code in forms.items():
            yield text.format(*names), code.format(*names)


@pytest.mark.parametrize(("pairs", "tokenizer"), [(dates, "character"), (programs, "whitespace")])
def test_the_task_is_learned_to_95_percent(pairs, tokenizer):
    train, test = kerasmt.ParallelCorpus(pairs()).split(200)
    sizes = {"embedding_dim": 32, "hidden_dim": 48}
    model = kerasmt.Translator.from_corpus(train, tokenizer=tokenizer, seed=0, **sizes)
    model.compile(learning_rate=0.02)
    model.fit(train, epochs=8, batch_size=32, verbose=0)
    assert np.mean(np.array(model.translate(test.sources)) == test.targets) >= 0.95
