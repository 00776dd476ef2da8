"""Translate with a pretrained model, then train a small one and export it."""

import kerasmt

EXPORT = "runs/demo"


def show(translator: kerasmt.Translator, sources: list[str]) -> None:
    for source, translation in zip(sources, translator.translate(sources), strict=True):
        print(f"  {source:<45} {translation}")


def main() -> None:
    print("A pretrained model:")
    pretrained = kerasmt.Translator.from_preset("general_en_fr")
    show(pretrained, ["The patient is sick.", "Where did you put my keys?"])

    print("\nTraining Cho's encoder-decoder on a generated phrasebook:")
    data = kerasmt.datasets.phrasebook()
    translator = kerasmt.Translator.from_corpus(
        data.train, "cho", tokenizer="word", embedding_dim=48, hidden_dim=96, dropout=0.0, seed=0
    )
    translator.compile(learning_rate=0.015)
    translator.fit(data.train, validation_data=data.validation, epochs=8, verbose=2)

    print("\nSentences that it did not train on:")
    show(translator, data.test.sample(6).sources)
    translator.export(EXPORT)
    print(f"\nThe SavedModel is in {EXPORT}.")


if __name__ == "__main__":
    main()
