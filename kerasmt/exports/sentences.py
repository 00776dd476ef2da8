"""What a SavedModel has of the prose layer: cutting texts into sentences, and noticing a loss.

A graph can run only RE2's patterns, so these are plainer than the rules in `kerasmt.prose`.
"""

import tensorflow as tf

from kerasmt.kernels.tensors import Tensor

_CUT = "\uffff"  # a noncharacter
_CLOSERS = r"(?:[\"'”’)\]]|\pZ?»)*"
_STOP = rf"((?:[.!?…؟।۔։።။]{_CLOSERS}))([\pZ\t]+)([\"'“‘(\[¿¡]*(?:«\pZ?)?[\p{{Lu}}\p{{Lo}}\d{{<%])"
_WIDE_STOP = "([。！？][」』”）]*)"
_ABBREVIATIONS = r"\p{Lu}|Mrs?|Ms|MM|Mme|Mlle|Dr|Pr|Prof|St|vs|cf|ex|approx|e\.g|i\.e"
_ABBREVIATED = rf"((?:^|[^\pL])(?:{_ABBREVIATIONS})\.){_CUT}([\pZ\t]+){_CUT}"
_LINE_BREAK = r"([\pZ\t]*[\n\r][\pZ\s]*)"
_WRAPPED = rf"([\pL,]){_CUT}[\pZ\t]*\r?\n[\pZ\t]*{_CUT}(\p{{Ll}})"
# Placeholders, tags, addresses, identifiers, symbols and runs of digits.
_TO_COPY = (
    r"\{[^{}]*\}|</?[A-Za-z][^<>]*>|%(?:\d+\$|\(\w+\))?[-+#0-9.]*[A-Za-z]|\$\w*|\w+://\S*\w"
    r"|[\w.+-]+@[\w.-]*\w|`[^`]*`|\w+_\w+|[\pS&*#µμ]|[1-9]\d{0,2}"
)
_LENGTH_RATIO, _SLACK = 2.2, 12.0


def split_sentences(texts: Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """Each text's sentences, and the white space after each."""
    marked = tf.strings.regex_replace(texts, _CUT, "")
    marked = tf.strings.regex_replace(marked, _LINE_BREAK, rf"{_CUT}\1{_CUT}")
    marked = tf.strings.regex_replace(marked, _WRAPPED, r"\1 \2")
    marked = tf.strings.regex_replace(marked, _STOP, rf"\1{_CUT}\2{_CUT}\3")
    for _ in range(2):  # the matches in "J. R. Smith" overlap
        marked = tf.strings.regex_replace(marked, _ABBREVIATED, r"\1\2")
    marked = tf.strings.regex_replace(
        marked, rf"{_WIDE_STOP}([^{_CUT}。！？」』”）])", rf"\1{_CUT} {_CUT}\2"
    )
    parts = tf.strings.split(marked + _CUT, _CUT)
    sentences, gaps = (tf.reshape(parts.values, [-1, 2])[:, at] for at in (0, 1))
    counts = parts.row_lengths() // 2
    return tuple(tf.RaggedTensor.from_row_lengths(each, counts) for each in (sentences, gaps))


def joined(sentences: Tensor, gaps: tf.RaggedTensor) -> Tensor:
    return tf.strings.reduce_join(gaps.with_values(sentences + gaps.values), axis=1)


def _to_copy(texts: Tensor) -> tuple[Tensor, Tensor]:
    """The row of each, and each as `row:text`. Separators of thousands do not count."""
    texts = tf.strings.regex_replace(texts, r"(\d)[,.\pZ](\d{3})\b", r"\1\2")
    marked = tf.strings.regex_replace(texts, _TO_COPY, rf"{_CUT}\0{_CUT}")
    found = tf.strings.split(marked, _CUT)[:, 1::2]
    return found.value_rowids(), tf.strings.as_string(found.value_rowids()) + ":" + found.values


def doubtful(sources: Tensor, translations: Tensor) -> Tensor:
    """Whether a translation lacks a sentence, differs in what must be copied, or is out of size."""
    sides = sources, translations
    counts = [split_sentences(side)[0].row_lengths() for side in sides]
    sizes = [tf.cast(tf.strings.length(side), tf.float32) + _SLACK for side in sides]
    (own_rows, own), (other_rows, others) = map(_to_copy, sides)
    _, kinds = tf.unique(tf.concat([own, others], 0))
    signs = tf.concat([tf.ones_like(own_rows), -tf.ones_like(other_rows)], 0)
    balance = tf.gather(tf.math.unsorted_segment_sum(signs, kinds, tf.size(kinds)), kinds)
    rows = tf.concat([own_rows, other_rows], 0)
    differs = tf.math.unsorted_segment_sum(tf.abs(balance), rows, tf.size(sources)) > 0
    return (
        differs
        | (counts[1] < counts[0])
        | (tf.maximum(*sizes) > _LENGTH_RATIO * tf.minimum(*sizes))
    )
