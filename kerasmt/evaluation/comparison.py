"""Whether a gain is real: sacreBLEU's paired bootstrap."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sacrebleu.metrics import CHRF
from sacrebleu.significance import PairedTest

from kerasmt._support.display import Tabular
from kerasmt._support.options import check_count
from kerasmt.evaluation.metrics import bleu_metric
from kerasmt.evaluation.references import ReferenceSet


class SystemScores(NamedTuple):
    """An interval is the half width at 95%. A p-value is against the first system."""

    bleu: float
    bleu_interval: float
    bleu_p_value: float | None
    chrf: float
    chrf_interval: float
    chrf_p_value: float | None


class Comparison(Tabular, dict[str, SystemScores]):
    """Each system's scores by its name. `signature` is sacreBLEU's, for BLEU."""

    signature: str

    def _table(self) -> Any:
        header = ["system", "BLEU", "±", "p", "chrF", "±", "p"]
        return header, [(name, *scores) for name, scores in self.items()]


def compare(
    systems: Mapping[str, Any],
    test: Any,
    *,
    beam_size: int = 5,
    resamples: int = 1000,
    tokenize: str | None = None,
    lowercase: bool = False,
) -> Comparison:
    """BLEU and chrF, with intervals, and paired p-values against the first system.

        kerasmt.compare({"old": old, "new": new}, test)["new"].bleu_p_value

    A system is a translator, or its translations. The other arguments are `evaluate`'s.
    """
    if not isinstance(systems, Mapping) or len(systems) < 2:
        raise ValueError('Give two or more systems by name: compare({"old": a, "new": b}, test).')
    check_count("resamples", resamples)
    test = ReferenceSet.of(test)
    outputs = {name: test.translations(one, beam_size=beam_size) for name, one in systems.items()}
    metrics = {
        "BLEU": bleu_metric(test.texts(), tokenize, lowercase),
        "chrF": CHRF(lowercase=lowercase),
    }
    paired = PairedTest(list(outputs.items()), metrics, test.streams(), "bs", resamples)
    signatures, columns = paired()
    results: list[Any] = list(columns.values())[1:]  # the first column has the names

    comparison = Comparison()
    for row, name in enumerate(outputs):
        figures: list[Any] = []
        for first, result in ((column[0], column[row]) for column in results):
            # sacreBLEU counts the resamples that beat the difference, so none looks significant.
            p_value = 1.0 if row and result.score == first.score else result.p_value
            figures += [float(result.score), float(result.ci), p_value]
        comparison[name] = SystemScores(*figures)
    comparison.signature = test.signature(signatures["BLEU"])
    return comparison
