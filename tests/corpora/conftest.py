import pytest

from kerasmt.corpora import storage


@pytest.fixture
def write(tmp_path):
    """Write text as UTF-8, or bytes, with no translation of line endings."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def streamed(monkeypatch):
    """Treat every file as too large to load."""
    monkeypatch.setattr(storage, "MEMORY_BUDGET", 0)
