"""The devices and the step of the backend that Keras runs on."""

from typing import TYPE_CHECKING

from kerasmt.kernels.tensors import ON_TENSORFLOW

if TYPE_CHECKING or ON_TENSORFLOW:
    from kerasmt.kernels.training_forms import in_training_forms
    from kerasmt.training.tensorflow_devices import TensorFlowDevices as BackendDevices
    from kerasmt.training.tensorflow_step import Step, accumulate, apply_gradients
else:
    from contextlib import nullcontext as in_training_forms  # XLA fuses Keras's own

    from kerasmt.training.jax_devices import JaxDevices as BackendDevices
    from kerasmt.training.jax_step import Step, accumulate, apply_gradients

__all__ = ["BackendDevices", "Step", "accumulate", "apply_gradients", "in_training_forms"]
