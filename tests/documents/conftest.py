import pytest

import kerasmt
from kerasmt import prose


class Doubling:
    """Doubles each `e`, so that what was translated can be told from what was not."""

    languages = None

    def __init__(self):
        self.seen, self.change = [], lambda sentence: sentence.replace("e", "ee")

    def translate(self, texts, *, glossary, protect, details, **_):
        def function(sentences):
            self.seen += sentences
            return list(map(self.change, sentences))

        return prose.translate(function, texts, glossary=glossary, protect=protect, details=details)


@pytest.fixture
def model():
    return Doubling()


@pytest.fixture
def french(model):
    model.languages = ("en", "fr")
    return model


@pytest.fixture(scope="session")
def real():
    return kerasmt.runtime.load("general_en_fr")


@pytest.fixture
def translated(tmp_path, model):
    """Writes a file, and gives the text of its translation. `warnings` has the last warnings."""

    def run(name, text, output=None, translator=model, **options):
        source = tmp_path / name
        run.output = tmp_path / (output or f"out{source.suffix}")
        source.parent.mkdir(exist_ok=True)
        source.write_bytes(text if isinstance(text, bytes) else text.encode())
        run.warnings = kerasmt.translate_file(translator, source, run.output, **options)
        return run.output.read_bytes().decode()

    return run


@pytest.fixture
def doubles(translated):
    """Checks that the `e`s that are written as `@` are doubled, and that nothing else changes."""

    def check(name, text, **options):
        assert translated(name, text.replace("@", "e"), **options) == text.replace("@", "ee")
        translated.output.unlink()

    return check
