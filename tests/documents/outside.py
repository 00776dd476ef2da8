"""Marks for the tests that need another program."""

import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks.documents import programs


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


_has_icu = (
    Path(programs.ICU[0]).exists()
    and not subprocess.run([*programs.ICU[:2], "import icu"], capture_output=True).returncode
)
needs_icu = pytest.mark.skipif(not _has_icu, reason="needs Debian's python3-icu")
needs_schemas = pytest.mark.skipif(
    not programs.SCHEMAS.is_dir(), reason="needs the XLIFF schemas of php-symfony-translation"
)
