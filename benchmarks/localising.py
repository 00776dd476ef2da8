"""The job of `docs/localising.md`, on the system's French catalogues, with the BLEU that it gains.

python -m benchmarks.localising
"""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import polib
from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.light_runtime import KERASMT, light_install
from benchmarks.prose import CATALOGUES
from benchmarks.runs import markdown

PROGRAM, MINUTES = "filezilla", 3  # the preset was trained on none of this program's catalogue


def job(folder: Path) -> dict[str, dict[str, float]]:
    def run(program: Sequence[str | Path], arguments: str) -> None:
        subprocess.run([*program, *arguments.split()], cwd=folder, check=True)

    left_out = shutil.ignore_patterns("iso_*", f"{PROGRAM}.mo")
    shutil.copytree(CATALOGUES, folder / "catalogues", ignore=left_out)
    run(KERASMT, "corpus catalogues --clean --output kept.jsonl")
    run(KERASMT, f"train --from general_en_fr --train kept.jsonl --minutes {MINUTES} --output mine")
    run(["msgunfmt", CATALOGUES / f"{PROGRAM}.mo"], "-o real.po")
    run(["msgfilter"], "--keep-header -i real.po -o messages.pot sed d")

    seen, light = (
        set(kerasmt.read_parallel(folder / "kept.jsonl").sources),
        light_install(folder / "light"),
    )
    real = polib.pofile(str(folder / "real.po"))
    unseen = [at for at, entry in enumerate(real) if entry.msgstr and entry.msgid not in seen]
    references, rows = [[real[at].msgstr for at in unseen]], {}
    for name in ("general_en_fr", "mine"):
        run(KERASMT, f"export --model {name} --output small --format onnx")
        run([light], f"translate --model small --file messages.pot --output {name}.fr.po")
        written = polib.pofile(str(folder / f"{name}.fr.po"))
        found = [written[at].msgstr for at in unseen]
        rows[name] = {
            "Messages": len(found),
            "BLEU": corpus_bleu(found, references).score,
            "chrF": corpus_chrf(found, references).score,
        }
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(markdown("Model", job(Path(scratch))))
