"""Where the general presets' runs keep their files."""

from pathlib import Path

FOLDER = Path("runs/general")


def languages_of(reverse: bool) -> tuple[str, str]:
    return ("fr", "en") if reverse else ("en", "fr")


def run_folder(design: str, reverse: bool) -> Path:
    return FOLDER / design / "_".join(languages_of(reverse))
