"""Several translators that search as one."""

import statistics
from collections.abc import Iterable

from kerasmt.prose.modes import MODES
from kerasmt.tasks.inference import Inference
from kerasmt.tasks.translating import Translating
from kerasmt.tasks.translator import Translator


class Ensemble(Translating):
    """At each step, the next token's probability is the mean of the members' probabilities.

        first = kerasmt.Translator.from_corpus(train, model="transformer")
        second = kerasmt.Translator.from_corpus(train, preprocessor=first.preprocessor)
        kerasmt.Ensemble([first, second]).translate("Thank you.")

    It reads the members' weights as they are at each call. To store it, save each member or export
    the whole.

    Args:
        members: Translators with the same tokenizers. Their models may differ.
    """

    def __init__(self, members: Iterable[Translator]) -> None:
        self.members = tuple(members)
        if not self.members:
            raise ValueError("An ensemble needs at least one translator.")
        for number, member in enumerate(self.members, 1):
            if not isinstance(member, Translator):
                raise TypeError(f"Member {number} is a {type(member).__name__}, not a Translator.")
            first = self.members[0].preprocessor.tokenizers()
            for side, tokenizer in member.preprocessor.tokenizers().items():
                if tokenizer.fingerprint() != first[side].fingerprint():
                    raise ValueError(
                        f"Members 1 and {number} have different {side.removesuffix('_ids')} "
                        "tokenizers. Build every member but the first with "
                        "from_corpus(corpus, preprocessor=first.preprocessor)."
                    )
        preprocessors = [member.preprocessor for member in self.members]
        self.preprocessor = max(preprocessors, key=lambda each: each.length_ratio)
        self.prose = min((member.prose for member in self.members), key=MODES.index)
        self.length_penalty = statistics.fmean(member.length_penalty for member in self.members)
        self.no_repeat_ngram_size = self.members[0].no_repeat_ngram_size
        stated = {member.languages for member in self.members if member.languages}
        if len(stated) > 1:
            pairs = " and ".join(sorted(map(" to ".join, stated)))
            raise ValueError(f"The members translate different languages: {pairs}.")
        self.languages = next(iter(stated), None)
        self._inference = Inference([member.backbone for member in self.members])
