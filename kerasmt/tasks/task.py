"""What a translator and a language model share: Keras's methods, a few lines each."""

import os
from collections.abc import Container
from typing import Any, ClassVar, Literal, Self, TypeAlias

import keras
import keras_hub

from kerasmt._support.inherited import refused
from kerasmt._support.internals import classproperty
from kerasmt._support.trust import check_format
from kerasmt.kernels.tensors import Tensor
from kerasmt.models.backbone import Backbone
from kerasmt.saving import vocabularies, zoo
from kerasmt.saving.keras_file import write_keras_file
from kerasmt.saving.preset import read_preset, write_preset
from kerasmt.tasks.building import check_vocabulary_sizes, settled_seed, warn_of_unsuited_subwords
from kerasmt.tasks.inference import Inference
from kerasmt.tasks.subclassing import as_subclass
from kerasmt.text.preprocessor import Preprocessor
from kerasmt.training import inputs
from kerasmt.training.feeds import Batching, CorpusFeed, Feed, feed_of
from kerasmt.training.keras_data import as_batch
from kerasmt.training.run import Run, settled_epochs
from kerasmt.training.trainer import Trainer, Validation

Logs: TypeAlias = list[float] | dict[str, float]

_TO_OVERRIDE = ("call", "compute_loss", "compute_metrics", "train_step")


class Task(keras_hub.models.Task):
    """A backbone and its preprocessor.

    A subclass may override `call`, `compute_loss`, `compute_metrics` or either step. Their `data`
    is `(x, y, sample_weight)`. `x` has the backbone's inputs and a `padding_mask`, `y` is the
    target ids, and `sample_weight` has a weight for each of them, which is zero at the padding.

    Args:
        backbone: The model.
        preprocessor: Its tokenizers.
        seed: Chooses the order of the batches.
        dtype: What training computes in: `"float32"`, `"mixed_bfloat16"` or `"mixed_float16"`.
            By default, the fastest that this machine has.
    """

    kind: ClassVar[str]
    running_text = False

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
        check_vocabulary_sizes(backbone, tokenizers)
        self.backbone, self.preprocessor, self._sides = backbone, preprocessor, len(tokenizers)
        digests = (tokenizer.fingerprint()[:16] for tokenizer in tokenizers.values())
        self.vocabularies = backbone.vocabularies = " ".join(digests)
        self.seed, self._inference = settled_seed(seed), Inference([backbone])
        own = (
            name for name in _TO_OVERRIDE if getattr(type(self), name) is not getattr(Task, name)
        )
        self.trainer = Trainer(self, frozenset(own))
        self.training_dtype = self.trainer.devices.policy(dtype)
        # Only float32 is stored: a half type that suits this machine may be slow on the next.
        self._stored_dtype = "float32" if dtype and self.training_dtype == "float32" else None
        self.built = True
        self.compile()

    @property
    def provenance(self) -> dict[str, str]:
        """The `parent` preset, and the `credit` and `licence` that a preset's card passes on."""
        return self.backbone.provenance

    @provenance.setter
    def provenance(self, provenance: dict[str, str]) -> None:
        self.backbone.provenance = provenance

    def compile(
        self,
        optimizer: Any = "auto",
        loss: Any = "auto",
        *,
        learning_rate: float | None = None,
        cooldown: float | None = None,
        label_smoothing: float | None = None,
        gradient_accumulation_steps: int | None = None,
        **kwargs: Any,
    ) -> None:
        """Choose how to train. A new task is compiled already.

        Args:
            optimizer: Any Keras optimiser, whose rate is then left alone. `"auto"` is Adam with
                clipping, weight decay, and a warm-up and decay that fit each run.
            loss: Any Keras loss. `"auto"` is the cross-entropy, fused with the softmax.
            learning_rate: The peak rate of the `"auto"` optimiser.
            cooldown: The `"auto"` optimiser holds its peak, and falls over a run's last share.
            label_smoothing: For the `"auto"` loss.
            gradient_accumulation_steps: Make one update from this many batches. An optimiser's own
                setting of that name means the same.
            kwargs: As for `keras.Model.compile`, such as `metrics` and `run_eagerly`.
        """
        recipe = {
            "learning_rate": learning_rate,
            "cooldown": cooldown,
            "label_smoothing": label_smoothing,
            "gradient_accumulation_steps": gradient_accumulation_steps,
        }
        self.trainer.compile(optimizer, loss, recipe, kwargs)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int | Literal["auto"] | None = None,
        verbose: Any = "auto",
        callbacks: Any = None,
        *,
        validation_data: Any = None,
        validation_split: float = 0.0,
        batch_tokens: int | None = None,
        minutes: float | None = None,
        shuffle: bool = True,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int | Container[int] = 1,
        validation_minutes: float | None = None,
        monolingual: Any = None,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Train, with Keras's progress bar, history and callbacks.

        A corpus is shuffled and bucketed by length. A pipeline is read afresh in each epoch, and
        keeps its own batches. Sentences that are blank or longer than the preprocessor's
        `max_length` are skipped, with a warning that says how many.

        Args:
            x: A corpus, a list, or a pipeline: a `tf.data.Dataset`, a `PyDataset` or a generator.
            y: The targets, if `x` is a list of sources.
            batch_size: Sentences in a batch, over all replicas.
            epochs: 1 by default, or as many as fit into `minutes`. `"auto"` suits the size of the
                corpus, as `kerasmt train` does. A preset that is fine-tuned on fewer than 1,000
                examples takes at most 6, unless this is a number.
            verbose: As in Keras. 2 also prints a line each minute.
            callbacks: As in Keras.
            validation_data: A corpus, a pipeline, or `(sources, targets)` and perhaps weights.
            validation_split: Hold out this share instead. No source lands on both sides.
            batch_tokens: Tokens in a batch, in place of `batch_size`. If both are left out, this
                is chosen to suit the corpus.
            minutes: Stop after this much training time, with a schedule that fits it.
            shuffle: If false, batches follow the corpus's order.
            sample_weight: Multiplies the loss of each example of a corpus or a list.
            initial_epoch: As in Keras.
            steps_per_epoch: As in Keras. An endless pipeline needs this or `minutes`.
            validation_steps: As in Keras.
            validation_batch_size: As in Keras.
            validation_freq: As in Keras.
            validation_minutes: Within a long epoch, also validate this often.
            monolingual: Sentences in a translator's target language. A model of the opposite
                direction turns them into more pairs, within the same `minutes`. Those that are
                validation targets are left out.
        """
        _refuse_others("fit", kwargs)
        trainer, validation = self.trainer, None
        data = inputs.data_of(x, y, sample_weight, self._sides, steps_per_epoch, self.running_text)
        inputs.check_ends(data, steps_per_epoch or minutes, "steps_per_epoch or minutes")
        if validation_split and validation_data is None:
            data, validation_data = inputs.held_out(data, validation_split, self._sides)
        epochs = settled_epochs(epochs, minutes, steps_per_epoch, data, trainer.recipe)
        if trainer.recipe.is_fine_tuning and data.is_corpus:
            warn_of_unsuited_subwords(self.preprocessor.tokenizers(), data.source)

        if validation_data is not None:
            batching = Batching(validation_batch_size, steps=validation_steps)
            feed = self._evaluation_feed(*inputs.with_weights(validation_data), batching)
            validation = Validation(feed, validation_steps, validation_freq, validation_minutes)
        held_out = feed.data.source if validation and isinstance(feed, CorpusFeed) else None
        if monolingual is not None:
            budget = {"epochs": epochs, "minutes": minutes, "steps_per_epoch": steps_per_epoch}
            budget |= {"batch_size": batch_size, "batch_tokens": batch_tokens, "verbose": verbose}
            data, minutes = self._with_monolingual(data, monolingual, held_out, callbacks, **budget)

        sizes = batch_size, batch_tokens, steps_per_epoch
        parts = trainer.recipe.gradient_accumulation_steps
        batching = Batching(*sizes, True, shuffle, self.seed, parts)
        feed = feed_of(self, data, batching, bool(verbose))

        run = Run(feed, steps_per_epoch, epochs, minutes, trainer.blank_state(feed), initial_epoch)
        trainer.fit(run, validation, callbacks, verbose)
        if held_out:
            self._after_validation(held_out, run, callbacks)
        return self.history

    def _with_monolingual(
        self, data: inputs.Data, text: Any, held_out: Any, callbacks: Any, **budget: Any
    ) -> tuple[inputs.Data, float | None]:
        """More data, and the minutes that are left."""
        raise ValueError(
            "monolingual is for a translator. Give a language model all its text as x."
        )

    def _after_validation(self, corpus: Any, run: Run, callbacks: Any) -> None:
        """At the end of a `fit` that validated on this corpus."""

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        *,
        steps: int | None = None,
        return_dict: bool = False,
        sample_weight: Any = None,
        batch_tokens: int | None = None,
        callbacks: Any = None,
        **kwargs: Any,
    ) -> Logs:
        """The loss and the perplexity a token, and any compiled metrics. Nothing is skipped."""
        _refuse_others("evaluate", kwargs)
        if not isinstance(x, Feed):
            x = self._evaluation_feed(
                x, y, sample_weight, Batching(batch_size, batch_tokens, steps)
            )
        logs = self.trainer.evaluate(x, steps, callbacks, verbose)
        return logs if return_dict else list(logs.values())

    def _evaluation_feed(self, x: Any, y: Any, weights: Any, batching: Batching) -> Feed:
        data = inputs.data_of(x, y, weights, self._sides, batching.steps, self.running_text)
        inputs.check_ends(data, batching.steps, "steps, or validation_steps to fit")
        return feed_of(self, data, batching)

    def train_on_batch(
        self, x: Any, y: Any = None, return_dict: bool = False, sample_weight: Any = None
    ) -> Logs:
        """One update from these sentences. The default optimiser runs at about half its peak."""
        batch = x if self.running_text else inputs.one_batch(x, y, sample_weight, self._sides)
        history = self.fit(batch, steps_per_epoch=1, verbose=0).history
        logs = {name: values[0] for name, values in history.items()}
        return logs if return_dict else list(logs.values())

    def test_on_batch(
        self, x: Any, y: Any = None, return_dict: bool = False, sample_weight: Any = None
    ) -> Logs:
        batch = x if self.running_text else inputs.one_batch(x, y, sample_weight, self._sides)
        return self.evaluate(batch, steps=1, verbose=0, return_dict=return_dict)

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        """The log-probability of every token id at each target position."""
        return self.backbone.output_layer(self.backbone(inputs, training=training))

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """The weighted loss a token, and the layers' penalties. `y_pred` is what `call` returns."""
        return self.trainer.steps.mean_loss(x, y, y_pred, sample_weight)

    def compute_metrics(
        self, x: Any, y: Tensor, y_pred: Tensor, sample_weight: Tensor = None
    ) -> dict[str, Tensor]:
        """Update the compiled metrics on the real tokens, and return every metric's result."""
        self.trainer.steps.objective.measure(as_batch(x, y, sample_weight), y_pred)
        return self.trainer.metric_results()

    def train_step(self, data: Any) -> dict[str, Tensor]:
        """Update the weights from this replica's share of a batch."""
        return self.trainer.steps.train(data)

    def test_step(self, data: Any) -> dict[str, Tensor]:
        return self.trainer.steps.test(data)

    def get_metrics_result(self) -> dict[str, float]:
        return self.trainer.logs()

    def preprocess_samples(self, x: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.preprocessor(x, y, sample_weight)

    def quantize(self, mode: str | None = None, config: Any = None, **kwargs: Any) -> None:
        """Round the weights to `"int8"`, so that either way to save takes about a quarter."""
        self.backbone.quantize(mode, config, **kwargs)
        self.trainer.reset_optimizer()  # its state would take eight times the room of the weights

    def summary(self, *arguments: Any, **options: Any) -> None:
        """List the backbone's parts, with their shapes."""
        self.backbone.summary(*arguments, **options)

    def save(self, filepath: Any, overwrite: bool = True, **kwargs: Any) -> None:
        """Write a `.keras` file, which `keras.saving.load_model` opens after `import kerasmt`."""
        if not str(filepath).endswith(".keras"):
            raise ValueError(f"{filepath} must end in .keras. For a folder, use save_to_preset.")
        if not overwrite and os.path.lexists(filepath):
            raise FileExistsError(f"{filepath} exists, and overwrite is false.")
        if self.trainer.devices.is_chief:
            self.trainer.follow_freezing()
            write_keras_file(self, filepath, **kwargs)

    def save_to_preset(
        self, preset_dir: str | os.PathLike[str], weights_dtype: str = "float32"
    ) -> None:
        """Write a folder that `from_preset` opens, with a card that describes the model.

        `"float16"` halves its size, and `"int8"` halves it again. Both open as float32.
        """
        if self.trainer.devices.is_chief:
            weights_dtype = "int8" if self.backbone.is_quantized else weights_dtype
            write_preset(self, preset_dir, weights_dtype, self.trainer.figures.of(self))

    @classmethod
    def from_preset(
        cls, preset: str | os.PathLike[str], load_weights: bool = True, **kwargs: Any
    ) -> Self:
        """Open a name of the zoo, a folder or `hf://user/name`, compiled for fine-tuning.

        `kwargs` go to the constructor: `dtype` and `seed`, for example. `backbone` may be your
        subclass of the preset's, which then gets the preset's options and weights. A backbone that
        is built already keeps its own.
        """
        stored = read_preset(preset, cls.kind, load_weights)
        arguments = stored | kwargs
        if isinstance(subclass := arguments["backbone"], type):
            seed = arguments["seed"] = settled_seed(arguments.get("seed"))
            arguments["backbone"] = as_subclass(stored["backbone"], subclass, seed, load_weights)
        return cls(**arguments)

    @classproperty
    def presets(cls) -> dict[str, dict[str, Any]]:
        """The zoo's presets for this task, with their metadata."""
        found = {name: zoo.read_metadata(zoo.ZOO / name) for name in zoo.presets()}
        return {name: metadata for name, metadata in found.items() if metadata["task"] == cls.kind}

    save_weights, load_weights = vocabularies.save_weights, vocabularies.load_weights
    save_task_weights = load_task_weights = refused("Use save_weights and load_weights.")
    predict_step = make_predict_function = refused("predict works on text, and not through it.")
    make_train_function = make_test_function = refused("fit and evaluate compile their own steps.")
    get_quantization_layer_structure = refused('Only quantize("int8") is supported.')

    def stored_options(self) -> dict[str, Any]:
        return {"seed": self.seed, "dtype": self._stored_dtype}

    def get_config(self) -> dict[str, Any]:
        of_the_backbone = {
            "provenance": dict(self.provenance),
            "adaptations": self.backbone.adaptations(),
            "optimizer_options": dict(self.backbone.optimizer_options),
        }
        version = {"format_version": zoo.FORMAT_VERSION}
        return super().get_config() | self.stored_options() | of_the_backbone | version

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = dict(config)
        check_format(config.pop("format_version", None), zoo.FORMAT_VERSION, "The model")
        provenance, adaptations = config.pop("provenance", {}), config.pop("adaptations", {})
        optimizer_options = config.pop("optimizer_options", {})
        arguments = keras.saving.deserialize_keras_object(config)
        backbone = arguments["backbone"]
        backbone.provenance, backbone.optimizer_options = provenance, optimizer_options
        backbone.adapt(adaptations)
        return cls(**arguments)

    def get_build_config(self) -> None:
        return None

    def get_compile_config(self) -> dict[str, Any]:
        recipe = self.trainer.recipe
        return super().get_compile_config() | {
            "optimizer": keras.saving.serialize_keras_object(self.optimizer),  # as it is now
            "label_smoothing": recipe.label_smoothing if self.loss is None else None,
            "gradient_accumulation_steps": recipe.gradient_accumulation_steps,
            "optimizer_built": self.optimizer.built,
        }

    def compile_from_config(self, config: dict[str, Any]) -> None:
        options = keras.saving.deserialize_keras_object(config)
        is_built = options.pop("optimizer_built")
        self.compile(**options)
        if is_built:
            self.trainer.build_optimizer()


def _refuse_others(method: str, options: dict[str, Any]) -> None:
    if options.pop("class_weight", None) is not None:
        raise ValueError("class_weight is not supported. sample_weight weighs each example.")
    if options:
        raise TypeError(f"{method} has no option {next(iter(options))!r}.")
