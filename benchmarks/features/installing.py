"""The peers' programs, installed once in the user's cache folder."""

import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.features.table import MissingPeerError
from benchmarks.peers import environment

FOLDER = environment.FOLDER.with_name("text-peers")
PACKAGES = ["eflomal==2.0.0", "opusfilter==3.3.1", "py3langid==0.3.0"]  # OpusFilter fails with 0.4
KENLM = "kenlm==0.3.0"


@contextmanager
def _or_missing() -> Iterator[None]:
    try:
        yield
    except (OSError, subprocess.CalledProcessError) as error:
        raise MissingPeerError(error) from None


@_or_missing()
def program(name: str) -> Path:
    return environment.interpreter(FOLDER, PACKAGES).with_name(name)


@_or_missing()
def kenlm() -> Path:
    """The folder of `lmplz` and `query`. Building them takes CMake, a C++ compiler and Boost."""
    programs = FOLDER / "kenlm"
    if not programs.exists():
        pip = program("pip")
        with tempfile.TemporaryDirectory(dir=FOLDER) as name:
            scratch, build = Path(name), Path(name, "build")
            _run(pip, "download", "-q", "--no-deps", "--no-binary", "kenlm", KENLM, "-d", scratch)
            with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
                archive.extractall(scratch, filter="data")
            source = next(scratch.glob("*/CMakeLists.txt")).parent
            _run("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release")
            _run("cmake", "--build", build, "--target", "lmplz", "query")
            (build / "bin").rename(programs)
    return programs


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)
