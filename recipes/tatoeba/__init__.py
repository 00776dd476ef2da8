"""Training the presets, and every figure that is quoted for them."""

TATOEBA_PRESET = "attention_tatoeba_en_fr"
