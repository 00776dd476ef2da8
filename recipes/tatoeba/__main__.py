"""Retrain the zoo's presets, or measure them again.

    python -m recipes.tatoeba train [NAME ...]    from the recipes; resumes if it is stopped
    python -m recipes.tatoeba card [NAME ...]     rewrite the scores and the cards
    python -m recipes.tatoeba fine-tune           attention_tatoeba_en_fr on Multi30k

With no name, it takes every preset. News needs WMT's `newstest2012.{en,fr}.gz` in `--news`.
"""

import argparse
import os
from pathlib import Path

from kerasmt.saving.zoo import ZOO
from recipes.tatoeba import attention_preset, cards
from recipes.tatoeba.recipes import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    known = sorted(path.parent.name for path in ZOO.glob("*/recipe.json"))
    parser.add_argument("action", choices=["train", "card", "fine-tune"])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    default = Path(os.environ.get("KERASMT_DATA", "."), "newstest")
    parser.add_argument("--news", type=Path, default=default, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no recipe for {', '.join(sorted(unknown))}")

    if options.action == "fine-tune":
        print(attention_preset.fine_tuning())
    else:
        for recipe in map(Recipe, options.names or known):
            if options.action == "train":
                recipe.train()
            else:
                print(cards.rewrite(recipe, options.news))


if __name__ == "__main__":
    main()
