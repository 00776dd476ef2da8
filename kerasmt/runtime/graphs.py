"""An export's graphs, in ONNX Runtime."""

from collections.abc import Mapping

import numpy as np
import onnxruntime

from kerasmt.runtime.folder import WEIGHTS_FILE

STARTS = ("log_prior", "forced_length", "first_ids")

Tensors = dict[str, np.ndarray]


class _Graph:
    def __init__(
        self, model: bytes, weights: bytes, may_overflow: bool, keeps_memory: bool = True
    ) -> None:
        options = onnxruntime.SessionOptions()
        # With no pool of its own it survives a fork, and whole batches share the cores better.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # shapes change at every call
        options.enable_cpu_mem_arena = keeps_memory
        options.add_session_config_entry("session.x64quantprecision", str(int(may_overflow)))
        if weights:  # from memory, so that nothing done to the files can change a loaded model
            options.add_external_initializers_from_files_in_memory(
                [WEIGHTS_FILE], [weights], [len(weights)]
            )
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.inputs = [each.name for each in self._session.get_inputs()]
        self.outputs = [each.name.removeprefix("next_") for each in self._session.get_outputs()]

    def __call__(self, tensors: Mapping[str, np.ndarray]) -> Tensors:
        found = self._session.run(None, {name: tensors[name] for name in self.inputs})
        return dict(zip(self.outputs, found, strict=True))


class DecoderGraphs:
    """With a `shortlist`, `step` reads that graph's outputs, and scores its tokens alone.

    Weights of eight full bits `may_overflow` on x86 without VNNI, and get a slower product there.
    """

    def __init__(
        self,
        encode: bytes,
        step: bytes,
        shortlist: bytes | None = None,
        weights: bytes = b"",
        threads: int = 1,
        may_overflow: bool = True,
    ) -> None:
        # Several threads would break the encoder's large blocks up, and its pool would grow.
        self._encode = _Graph(encode, weights, may_overflow, keeps_memory=threads == 1)
        self.step, self.has_shortlist = _Graph(step, weights, may_overflow), bool(shortlist)
        self._shortlist = (
            _Graph(shortlist, weights, may_overflow, keeps_memory=False) if shortlist else None
        )

    def output_layer(self, source_ids: np.ndarray, required_ids: np.ndarray) -> Tensors:
        """What `step` needs besides. Its `shortlist` has the tokens' ids, in rising order."""
        inputs = {"source_ids": source_ids, "required_ids": required_ids}
        return self._shortlist(inputs) if self._shortlist else {}

    def encode(self, source_ids: np.ndarray) -> Tensors:
        return self._encode({"source_ids": source_ids})
