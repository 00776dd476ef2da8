"""sacreBLEU's metrics, set up for the language of the references."""

import re
from collections.abc import Iterable

from sacrebleu.metrics import BLEU

from kerasmt._support.options import check_choice

_OFFLINE_TOKENIZERS = ("13a", "intl", "char", "none", "zh", "ja-mecab", "ko-mecab")
_HAN = re.compile(r"[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff]")
_UNSPACED = re.compile(r"[\u0e00-\u109f\u1780-\u17ff]")  # Thai, Lao, Tibetan, Burmese and Khmer
_KANA = re.compile(r"[\u3040-\u30ff]")


def bleu_tokenizer(references: Iterable[str]) -> str:
    """sacreBLEU's usual tokenizer would take a sentence without spaces for one word."""
    text = "".join(references)
    han, kana = len(_HAN.findall(text)), len(_KANA.findall(text))
    many = 0.3 * sum(map(str.isalpha, text))
    if len(_UNSPACED.findall(text)) > many:
        return "char"
    if han + kana <= many:
        return "13a"
    return "ja-mecab" if kana > 0.1 * han else "zh"


def bleu_metric(
    references: Iterable[str], tokenize: str | None = None, lowercase: bool = False
) -> BLEU:
    name = tokenize or bleu_tokenizer(references)
    check_choice("tokenize", name, _OFFLINE_TOKENIZERS)
    try:
        return BLEU(lowercase, force=True, tokenize=name)
    except RuntimeError:  # MeCab is an extra of sacreBLEU's. The signature names what was used.
        if tokenize:
            raise ValueError(f'{name} needs: pip install "sacrebleu[{name[:2]}]"') from None
        return BLEU(lowercase, force=True, tokenize="char")
