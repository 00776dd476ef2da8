"""What a translator and a language model share: being built, stored and opened."""

import os
import zipfile
from typing import Any, ClassVar, Self

import keras

from kerasmt._support import atomic
from kerasmt._support.internals import classproperty
from kerasmt._support.trust import check_format
from kerasmt.inherited import refused
from kerasmt.models.backbone import Backbone
from kerasmt.models.vocabularies import KnowsItsVocabularies
from kerasmt.saving import card, zoo
from kerasmt.saving.keras_file import compress_keras_file
from kerasmt.saving.preset import read_preset, write_preset
from kerasmt.tasks.defaults import settled_seed
from kerasmt.tasks.fitting import Fitting
from kerasmt.tasks.inference import Inference, Infers
from kerasmt.text.preprocessor import Preprocessor
from kerasmt.training.precision import training_policy
from kerasmt.training.strategies import is_chief


class Task(KnowsItsVocabularies, Infers, Fitting):
    """A backbone and its preprocessor.

    Args:
        backbone: The model.
        preprocessor: Its tokenizers.
        seed: Chooses the order of the batches.
        dtype: What training computes in: `"float32"`, `"mixed_bfloat16"` or `"mixed_float16"`.
            By default, the fastest that this machine has.
    """

    kind: ClassVar[str]

    def __init__(
        self,
        backbone: Backbone,
        preprocessor: Preprocessor,
        *,
        seed: int | None = None,
        dtype: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(compile=False, **kwargs)
        tokenizers = preprocessor.tokenizers()
        for side, tokenizer in tokenizers.items():
            option = (
                side.replace("ids", "vocabulary_size") if len(tokenizers) > 1 else "vocabulary_size"
            )
            size = backbone.options.get(option, tokenizer.vocabulary_size())
            if size != tokenizer.vocabulary_size():
                raise ValueError(
                    f"The backbone's {option} is {size:,}, but the tokenizer has "
                    f"{tokenizer.vocabulary_size():,} ids."
                )
        self.backbone, self.preprocessor = backbone, preprocessor
        digests = (tokenizer.fingerprint()[:16] for tokenizer in tokenizers.values())
        self.vocabularies = backbone.vocabularies = " ".join(digests)
        self.seed = settled_seed(seed)
        self.training_dtype = training_policy(dtype)
        # Only float32 is stored: a half type that suits this machine may be slow on the next.
        self._stored_dtype = "float32" if dtype and self.training_dtype == "float32" else None
        self._last_inference = Inference([backbone], list(tokenizers))
        self._figures = card.Figures()
        self.built = True
        self.compile()

    def save(self, filepath: Any, overwrite: bool = True, **kwargs: Any) -> None:
        """Write a `.keras` file, which `keras.saving.load_model` opens after `import kerasmt`."""
        if not str(filepath).endswith(".keras"):
            raise ValueError(f"{filepath} must end in .keras. For a folder, use save_to_preset.")
        if not overwrite and os.path.lexists(filepath):
            raise FileExistsError(f"{filepath} exists, and overwrite is false.")
        if is_chief(self.distribute_strategy):
            self._follow_freezing()
            with atomic.replacing_file(filepath) as path:
                super().save(path, **kwargs)
                if self.backbone.is_quantized:
                    compress_keras_file(path)
                if path.is_file():
                    with zipfile.ZipFile(path, "a") as archive:
                        archive.comment = self.vocabularies.encode()  # for `load_weights`

    def save_to_preset(
        self, preset_dir: str | os.PathLike[str], weights_dtype: str = "float32"
    ) -> None:
        """Write a folder that `from_preset` opens, with a card that describes the model.

        `"float16"` halves its size, and `"int8"` halves it again. Both open as float32.
        """
        if is_chief(self.distribute_strategy):
            write_preset(
                self,
                preset_dir,
                "int8" if self.backbone.is_quantized else weights_dtype,
                figures=self._figures.of(self),
            )

    @classmethod
    def from_preset(
        cls, preset: str | os.PathLike[str], load_weights: bool = True, **kwargs: Any
    ) -> Self:
        """Open a name of the zoo, a folder or `hf://user/name`, compiled for fine-tuning.

        `kwargs` go to the constructor: `dtype` and `seed`, for example.
        """
        folder = zoo.locate(preset)
        metadata = zoo.read_metadata(folder)
        if (kind := metadata.get("task", cls.kind)) != cls.kind:
            raise ValueError(f"{preset} holds a {kind}. Open it with {kind}.from_preset.")
        task = cls(**read_preset(folder, load_weights) | kwargs)
        if load_weights:
            task.provenance = card.inherited(metadata, preset)
            task.compile()
        return task

    @classproperty
    def presets(cls) -> dict[str, dict[str, Any]]:
        """The zoo's presets for this task, with their metadata."""
        found = {name: zoo.read_metadata(zoo.ZOO / name) for name in zoo.presets()}
        return {name: metadata for name, metadata in found.items() if metadata["task"] == cls.kind}

    def quantize(self, mode: str | None = None, config: Any = None, **kwargs: Any) -> None:
        """Round the weights to `"int8"`, so that either way to save takes about a quarter."""
        self.backbone.quantize(mode, config, **kwargs)
        self._reset_optimizer()  # its state would take eight times the room of the weights

    def summary(self, *arguments: Any, **options: Any) -> None:
        """List the backbone's parts, with their shapes."""
        self.backbone.summary(*arguments, **options)

    def preprocess_samples(self, x: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.preprocessor(x, y, sample_weight)

    predict_step = make_predict_function = refused(
        "predict works on text, and does not go through it."
    )
    save_task_weights = load_task_weights = refused("Use save_weights and load_weights.")
    get_quantization_layer_structure = refused('Only quantize("int8") is supported.')

    def stored_options(self) -> dict[str, Any]:
        return {"seed": self.seed, "dtype": self._stored_dtype}

    def get_config(self) -> dict[str, Any]:
        extras = {"provenance": dict(self.provenance), "adaptations": self.backbone.adaptations()}
        return (
            super().get_config()
            | self.stored_options()
            | extras
            | {"optimizer_options": dict(self.backbone.optimizer_options)}
            | {"format_version": zoo.FORMAT_VERSION}
        )

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = dict(config)
        check_format(config.pop("format_version", None), zoo.FORMAT_VERSION, "The model")
        provenance, adaptations = config.pop("provenance", {}), config.pop("adaptations", {})
        optimizer_options = config.pop("optimizer_options", {})
        arguments = keras.saving.deserialize_keras_object(config)
        arguments["backbone"].optimizer_options = optimizer_options
        task = cls(**arguments)
        task.provenance = provenance
        task.backbone.adapt(adaptations)
        return task

    def get_build_config(self) -> None:
        return None
