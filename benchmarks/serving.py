"""What `kerasmt serve` costs beside the calls that it wraps. The load comes from this process.

    python -m benchmarks.serving [--rounds 3] [--requests 20000]

Run it with nothing else running. `KERASMT_DATA` must hold `newstest`.
"""

import argparse
import itertools
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any

import numpy as np
import psutil

import kerasmt
from benchmarks.runs import markdown
from benchmarks.speed.rounds import Figures, alternate, processor, spread, timed
from recipes.general import text

CLIENTS, STRIDE, DOCUMENT_WORDS = 16, 6, 10_000
SENTENCE = "Where did you put my keys?"
PAUSE = 0.02  # seconds between short requests, so that they meet a document at any point
# The requests of the test of memory take these in turn.
KINDS: list[dict[str, Any]] = [
    *[{}] * 16,
    {"source": "auto"},
    {"format": "html"},
    {"alternatives": 2},
    {"glossary": {"the": "le"}, "details": True},
]


@contextmanager
def serving(*options: str) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-m", "kerasmt", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            yield int(server.stderr.readline().rpartition(":")[2]), psutil.Process(server.pid)
        finally:
            server.terminate()


def client(port: int, requests: Iterable[dict[str, Any]]) -> list[float]:
    """Send the requests in turn on one connection, and return the seconds that each took."""
    seconds = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for fields in requests:
            body = json.dumps({"source": "en", "target": "fr"} | fields).encode()
            start = time.perf_counter()
            connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
            seconds.append(time.perf_counter() - start)
            if response.status != 200:
                raise RuntimeError(f"The server answered {response.status}: {answer!r}")
    return seconds


def crowd(port: int, requests: list[dict[str, Any]]) -> None:
    """Each client takes the next request as soon as it has its last answer."""
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, [port] * CLIENTS, [iter(requests)] * CLIENTS))


def memory(port: int, server: psutil.Process, news: list[str], count: int) -> Figures:
    """No two requests are alike, so that a cache without a bound would show."""
    words = re.findall(r" ([a-z]+) ", " ".join(news))
    parts = zip(range(count), itertools.cycle(words), itertools.cycle(KINDS))
    requests = [{"q": f"The {word} {number}"} | kind for number, word, kind in parts]
    crowd(port, requests[:1000])
    early = server.memory_info().rss
    crowd(port, requests[1000:])
    late = server.memory_info().rss
    return {
        "Memory after 1,000 requests, MB": {"median": early / 1e6},
        f"Growth by {count:,} requests, %": {"median": 100 * (late / early - 1)},
    }


def throughput(port: int, translator: Any, news: list[str], rounds: int) -> Figures:
    sources = news[::STRIDE]
    sides = {
        "call": timed(translator.translate, sources, details=True),
        "server": timed(crowd, port, [{"q": source} for source in sources]),
    }
    seconds, words = alternate(sides, rounds), len(" ".join(sources).split())
    return {
        "Sixteen clients, words a second": spread([words / each for each in seconds["server"]]),
        "The same, % of one batched call's": spread(
            [100 * each for each in seconds["call"]], seconds["server"]
        ),
    }


def latency(port: int, translator: Any, news: list[str], rounds: int) -> Figures:
    lengths = itertools.accumulate(len(line.split()) for line in news)
    document = "\n\n".join(news[: 1 + sum(words < DOCUMENT_WORDS for words in lengths)])
    call = timed(translator.translate, SENTENCE, details=True)

    def beside_a_document() -> float:
        with ThreadPoolExecutor(1) as pool:
            long = pool.submit(client, port, [{"q": document}])

            def short_requests() -> Iterator[dict[str, Any]]:
                while not long.done():
                    yield {"q": SENTENCE}
                    time.sleep(PAUSE)

            seconds = client(port, short_requests())
        long.result()
        return float(np.percentile(seconds, 95))

    sides = {
        "call": lambda: statistics.median(call() for _ in range(100)),
        "server": lambda: statistics.median(client(port, [{"q": SENTENCE}] * 100)),
        "busy": beside_a_document,
    }
    ms = {name: [1000 * s for s in own] for name, own in alternate(sides, rounds).items()}
    return {
        "A short sentence in a call, ms": spread(ms["call"]),
        "What the server adds, ms": spread(np.subtract(ms["server"], ms["call"]).tolist()),
        "Beside a document, 95th percentile, times the call": spread(ms["busy"], ms["call"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=20_000)
    options = parser.parse_args()
    translator, news = kerasmt.runtime.load("general_en_fr"), list(text.news(2012).sources)
    with serving() as (port, server):
        figures = memory(port, server, news, options.requests)  # while the server is fresh
        figures |= throughput(port, translator, news, options.rounds)
        figures |= latency(port, translator, news, options.rounds)
    print(processor(), markdown("Measure", figures), sep="\n\n")


if __name__ == "__main__":
    main()
