"""`kerasmt list`: the zoo."""

from kerasmt._support.display import text_table
from kerasmt.saving import zoo


def list_presets() -> None:
    """Show the pretrained models, with their sizes and test scores."""
    rows = []
    for name in zoo.presets():
        folder = zoo.ZOO / name
        megabytes = sum(file.stat().st_size for file in folder.rglob("*")) / 1e6
        parameters = zoo.read_metadata(folder)["parameter_count"] / 1e6
        scores = zoo.read_json(folder / zoo.SCORES_FILE)["tatoeba"]
        figures = [scores.get("bleu"), scores["word_perplexity"]]
        rows.append([name, f"{parameters:.1f} M", f"{megabytes:.1f} MB", *figures])
    print(text_table(["preset", "weights", "size", "Tatoeba BLEU", "word perplexity"], rows))
