"""Opening a baseline without knowing which kind the file holds."""

import os
from collections.abc import Callable
from pathlib import Path

from kerasmt._support.trust import naming_damage
from kerasmt.baselines.arpa import has_arpa_header
from kerasmt.baselines.ibm import IBMModel1, IBMModel2
from kerasmt.baselines.kneser_ney import KneserNey
from kerasmt.baselines.storage import Stored, has_stored_header, read_stored
from kerasmt.corpora.files import format_suffix

Baseline = KneserNey | IBMModel1 | IBMModel2

_KENLM_BINARY = b"mmap lm "

_BUILDERS: dict[str, Callable[[Stored], Baseline]] = {
    "KneserNey": KneserNey._from_stored,
    "IBMModel1": IBMModel1._from_stored,
    "IBMModel2": IBMModel2._from_stored,
}


def is_baseline_file(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a file for `load`, by its name or by its first bytes."""
    file = Path(path)
    if not file.is_file():
        return False
    if format_suffix(file) in (".npz", ".arpa") or _opening(file) == _KENLM_BINARY:
        return True
    return has_stored_header(file) or has_arpa_header(file)


def load(path: str | os.PathLike[str]) -> Baseline:
    """Open an ARPA file, or a file that a baseline's `save` wrote."""
    file = Path(path)
    opening = _opening(file)
    if opening == _KENLM_BINARY:
        raise ValueError(
            f"{file} is in KenLM's binary format. Give the ARPA file it was built from."
        )
    if has_stored_header(file):
        stored = read_stored(file)
        with naming_damage(file):
            return _BUILDERS[stored.model](stored)
    if file.suffix.lower() == ".npz" or (opening.startswith(b"PK") and not has_arpa_header(file)):
        raise ValueError(f"{file} is not a saved baseline, or is cut short. Save the model again.")
    return KneserNey.from_arpa(file)


def _opening(file: Path) -> bytes:
    with file.open("rb") as handle:
        return handle.read(len(_KENLM_BINARY))
