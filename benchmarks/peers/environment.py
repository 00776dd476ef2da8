"""A virtual environment for the peers, none of which is a dependency of kerasmt."""

import subprocess
import sys
import venv
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import platformdirs

PACKAGES = [
    "torch==2.13.0",
    "numpy",
    "transformers",
    "ctranslate2",
    "piper-tts",
    "scipy",
    "sentencepiece",
]
FOLDER = platformdirs.user_cache_path("kerasmt") / "peers"


def interpreter(folder: Path = FOLDER, packages: list[str] = PACKAGES) -> Path:
    python, record = folder / "bin" / "python", folder / "packages.txt"
    if not record.exists() or record.read_text().split() != packages:
        if not python.exists():
            venv.create(folder, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", *packages], check=True, stdout=sys.stderr
        )
        record.write_text("\n".join(packages))
    return python


def command(script: str, *arguments: str | Path) -> list[str | Path]:
    return [interpreter(), Path(__file__).with_name(script), *arguments]


def serving(script: str, *arguments: str | Path) -> AbstractContextManager[Callable[[str], str]]:
    return answering(command(script, *arguments))


@contextmanager
def answering(start: list[str | Path]) -> Iterator[Callable[[str], str]]:
    """Start a program that answers a line with a line, so that its runs can alternate with ours."""
    pipe = subprocess.PIPE
    with subprocess.Popen(start, stdin=pipe, stdout=pipe, encoding="utf-8") as peer:

        def ask(line: str) -> str:
            assert peer.stdin and peer.stdout
            print(line, file=peer.stdin, flush=True)
            if not (answer := peer.stdout.readline()):
                raise SystemExit(f"{start[1]} failed.")
            return answer

        yield ask
