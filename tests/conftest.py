import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora, which are not part of the repository."""
    folder = os.environ.get("KERASMT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set KERASMT_DATA to a folder of the real corpora")
    return Path(folder).resolve()
