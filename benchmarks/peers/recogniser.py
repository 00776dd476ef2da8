"""Piper says a sentence, noise is added, and wav2vec 2.0 listens. One JSON request a line.

A request has `text`, `decibels` of signal over noise, and `seed`. The answer has the recogniser's
`letters`, of which the first is the blank, and their `log_probs` in each frame.
"""

import json
import sys

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.signal import resample_poly
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

RECOGNISER = "facebook/wav2vec2-base-960h"
VOICES, VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE = 16_000


def main() -> None:
    onnxruntime.set_seed(0)  # the voice draws its own noise
    voice = PiperVoice.load(*(hf_hub_download(VOICES, VOICE + end) for end in ("", ".json")))
    processor = Wav2Vec2Processor.from_pretrained(RECOGNISER)
    model = Wav2Vec2ForCTC.from_pretrained(RECOGNISER).eval()
    tokens = processor.tokenizer.convert_ids_to_tokens(range(model.config.vocab_size))
    kept = [0, *(at for at, token in enumerate(tokens) if len(token) == 1)]
    letters = [tokens[at].lower().replace("|", " ") for at in kept]
    for request in map(json.loads, sys.stdin):
        said = np.concatenate(
            [part.audio_float_array for part in voice.synthesize(request["text"])]
        )
        sound = resample_poly(said, RATE, voice.config.sample_rate)
        loudness = sound.std() * 10 ** (-request["decibels"] / 20)
        sound += np.random.default_rng(request["seed"]).normal(0, loudness, len(sound))
        with torch.inference_mode():
            scores = model(**processor(sound, sampling_rate=RATE, return_tensors="pt")).logits[0]
        log_probs = scores.log_softmax(-1)[:, kept].tolist()
        print(json.dumps({"letters": letters, "log_probs": log_probs}), flush=True)


if __name__ == "__main__":
    main()
