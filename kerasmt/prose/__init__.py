"""From text as people write it to sentences that a model can read, and back. It needs no Keras.

The layer chooses what the model is shown, chooses among its drafts, puts codes back and reports
doubt. It never rewrites a word or a number that the model wrote.
"""

from kerasmt.prose.results import Draft, Translation, TranslationWarning
from kerasmt.prose.texts import translate

__all__ = ["Draft", "Translation", "TranslationWarning", "translate"]
