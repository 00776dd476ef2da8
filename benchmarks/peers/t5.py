"""`t5-small`, English to French at beam 5. Reads a JSON list a line, and answers with one."""

import json
import sys

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

NAME = "google-t5/t5-small"

if __name__ == "__main__":
    tokenizer, model = (
        AutoTokenizer.from_pretrained(NAME),
        AutoModelForSeq2SeqLM.from_pretrained(NAME),
    )
    for line in sys.stdin:
        prompts = [f"translate English to French: {source}" for source in json.loads(line)]
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        with torch.inference_mode():
            ids = model.generate(**inputs, num_beams=5, early_stopping=True, max_new_tokens=200)
        print(json.dumps(tokenizer.batch_decode(ids, skip_special_tokens=True)), flush=True)
