"""Subwords for another language, made by carrying on with the merges of those that a model has.

The old pieces keep their ids, so the text that the model knows is cut nearly as it was.
"""

import base64
import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import regex
from sentencepiece import sentencepiece_model_pb2

from kerasmt.tokens.subwords import Subwords
from kerasmt.tokens.tokenizer import normalized

_WORD = regex.compile(r"( ?)([\p{L}\p{M}]+)")
_LEAST_WHOLE_SHARE = 0.4  # in a general preset, English has 0.64 or more, and German 0.18
_FEWEST_BYTES = 1000  # about 200 words of English; in Chinese, a whole clause counts as a word
_FEWEST_USES = 5
_LONGEST_PIECE = 16

Pair = tuple[str, str]


def suits(tokenizer: Subwords, texts: Sequence[str]) -> bool:
    """Whether most words are one piece each. Too little text to tell by passes."""
    words = [word for text in texts for _, word in _WORD.findall(text) if not word[0].isupper()]
    whole = sum(count for word, count in Counter(words).items() if tokenizer.tokens_in(word) == 1)
    is_little = len("".join(words).encode()) < _FEWEST_BYTES
    return is_little or whole >= _LEAST_WHOLE_SHARE * len(words)


def _merged(word: list[str], pair: Pair) -> list[str]:
    pieces: list[str] = []
    for piece in word:
        if pieces and (pieces[-1], piece) == pair:
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def _merges(words: list[list[str]], counts: list[int]) -> Iterator[str]:
    """Sennrich et al. (2016): join the commonest pair of neighbours, again and again."""
    uses: Counter[Pair] = Counter()
    places: dict[Pair, set[int]] = defaultdict(set)
    ranking: list[tuple[int, Pair]] = []

    def tally(rows: Sequence[int], sign: int) -> None:
        changed = set()
        for row in rows:
            for pair in itertools.pairwise(words[row]):
                uses[pair] += sign * counts[row]
                places[pair].add(row)
                changed.add(pair)
        for pair in changed:
            heapq.heappush(ranking, (-uses[pair], pair))

    tally(range(len(words)), 1)
    while ranking and -ranking[0][0] >= _FEWEST_USES:
        count, pair = heapq.heappop(ranking)
        if -count == uses[pair] and len("".join(pair)) <= _LONGEST_PIECE:  # else it is out of date
            tally(rows := list(places[pair]), -1)
            for row in rows:
                words[row] = _merged(words[row], pair)
            tally(rows, 1)
            yield "".join(pair)


def _with_pieces(tokenizer: Subwords, pieces: list[str]) -> Subwords:
    model = sentencepiece_model_pb2.ModelProto.FromString(tokenizer.model)  # type: ignore[attr-defined]
    last = min(piece.score for piece in model.pieces)
    for rank, piece in enumerate(pieces, 1):
        model.pieces.add(piece=piece, score=last - rank)
    vocabulary = base64.b64encode(model.SerializeToString()).decode()
    return Subwords(vocabulary, tokenizer.lowercase, tokenizer.prose)


def extended(tokenizer: Subwords, texts: Sequence[str], count: int) -> Subwords:
    """With up to `count` more pieces: the letters of `texts` that it lacks, and then merges."""
    known, text = set(tokenizer.get_vocabulary()), " ".join(normalized(texts, tokenizer.lowercase))
    characters = Counter(regex.findall(r"[\p{L}\p{M}\p{P}]", text))
    new = [each for each, uses in characters.most_common() if uses > 1 and each not in known]
    tokenizer = _with_pieces(tokenizer, new := new[:count])

    counts = Counter(_WORD.findall(f" {text}"))
    spelt = (tokenizer.ids_within(space + word) for space, word in counts)
    pieces = tokenizer.pieces
    words = [pieces.id_to_piece([at for at in ids if not pieces.is_byte(at)]) for ids in spelt]
    merges = (piece for piece in _merges(words, list(counts.values())) if piece not in known)
    return _with_pieces(tokenizer, list(dict.fromkeys(itertools.islice(merges, count - len(new)))))
