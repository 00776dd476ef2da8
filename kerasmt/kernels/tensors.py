"""Names for the tensors of whichever backend Keras runs on."""

from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Nested: TypeAlias = Any  # a tensor, or tuples, lists and dicts of tensors
