"""From text as people write it to sentences that a model can read, and back. It needs no Keras.

kerasmt.prose.translate(lambda sentences: [s[::-1] for s in sentences], "Hi. Go to {place}.")
"""

from kerasmt.prose.results import Draft, Translation
from kerasmt.prose.texts import translate

__all__ = ["Draft", "Translation", "translate"]
