"""Presets on the Hugging Face Hub."""

import re
from pathlib import Path

PREFIX = "hf://"

_ADDRESS = re.compile(r"hf://([\w.-]+/[\w.-]+)(?:@(.+))?")
# Nothing else in a repository is fetched, so none of its code can run.
_FILES = ("metadata.json", "config.json", "preprocessor.json", "tokenizer.json", "model.weights.h5")


def download(address: str) -> Path:
    """The folder in the client's cache of `hf://user/name` or `hf://user/name@revision`."""
    if not (parts := _ADDRESS.fullmatch(address)):
        raise ValueError(
            f"{address!r} must have the form hf://user/name or hf://user/name@revision."
        )
    try:
        import huggingface_hub
    except ImportError:
        raise ImportError('Presets on the hub need `pip install "kerasmt[hub]"`.') from None
    try:
        folder = Path(
            huggingface_hub.snapshot_download(
                parts[1], revision=parts[2], allow_patterns=list(_FILES)
            )
        )
    except Exception as error:  # the client passes on those of its HTTP library
        reason = next(iter(str(error).splitlines()), type(error).__name__)
        raise OSError(f"{address} could not be fetched: {reason}") from error
    if not (folder / _FILES[0]).is_file():
        raise FileNotFoundError(f"{address} is not a preset: it has no {_FILES[0]}.")
    return folder
