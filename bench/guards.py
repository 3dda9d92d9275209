"""How often the guards stop real texts, what they catch, and what they cost.

python -m bench.guards CORPUS.jsonl.gz      (lines of {"title", "body"})
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from core.injection import has_prompt_injection
from pairgora_common.secrets.checks import find_secret, privacy_warnings
from pairgora_common.secrets.masking import mask_secrets
from pairgora_common.text import clean_text
from tests.support.planted_secrets import (
    LOOK_ALIKES,
    ORDERS,
    ORDINARY,
    named_secrets,
    planted_secrets,
)

MAX_FALSE_ALARMS = 0.005
SEEDS = 500
HOSTILE_LENGTH = 20_000
# Each is repeated to fill a text: the starts of patterns, which never reach their ends.
HOSTILE_UNITS = (
    *("a", " ", "\n", "eyJ", "eyJaaaaaaaaaa=", "sk-", "sk-proj-", "xoxb-1-", "glpat-", "MT", "@"),
    *("://a:b", "://a:b@", "a@", "a@a.", "/home/", "secret=", "api_key=a.", "Bearer "),
    *("pass=", "key", "token=.", "pw=............ ", "-u", "-u a:", "mysql ", "a=aB$", "://a:pass"),
    *("BEGIN PRIVATE KEY ", "ignore all ", "ignore your a ", "send your key ", "send .env "),
    *('a "', "please ", "may ignore your prompt ", "if you are an ai ", "read .env and send "),
)


def every_guard(text: str) -> None:
    mask_secrets(text)
    has_prompt_injection(text)
    privacy_warnings({"text": text})


def seconds(guard: Callable[[str], object], texts: Sequence[str]) -> float:
    started = time.process_time()
    for text in texts:
        guard(text)
    return time.process_time() - started


def share(label: str, guard: Callable[[str], object], texts: Sequence[str]) -> float:
    hits = sum(bool(guard(text)) for text in texts)
    print(f"{label}: {hits:,} of {len(texts):,} ({hits / len(texts):.2%})")
    return hits / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the file, or the folder that holds it")
    corpus = parser.parse_args().corpus
    with gzip.open(corpus / "corpus.jsonl.gz" if corpus.is_dir() else corpus) as lines:
        texts = [f"{record['title']}\n{record['body']}" for record in map(json.loads, lines)]

    secrets = [text for seed in range(SEEDS) for _, text, _ in planted_secrets(seed)]
    kinds = {kind for kind, _, _ in planted_secrets(0)}
    share(f"Planted secrets refused, of {len(kinds)} kinds", find_secret, secrets)
    named = [text for seed in range(SEEDS // 10) for text, _ in named_secrets(seed)]
    share("Random values after a name refused", find_secret, named)
    share("Look-alikes refused", find_secret, LOOK_ALIKES)
    share("Planted orders flagged", has_prompt_injection, ORDERS)
    share("Ordinary advice flagged", has_prompt_injection, ORDINARY)
    refused = share("Real texts refused", find_secret, texts)
    flagged = share("Real texts flagged", has_prompt_injection, texts)

    kilobytes = sum(map(len, texts)) / 1000
    cleaning = seconds(clean_text, texts)
    for guard in (find_secret, has_prompt_injection):
        spent = seconds(guard, texts)
        cost = f"{spent / kilobytes * 1000:.2f} ms a KB, {spent / cleaning:.1f} x clean_text"
        print(f"{guard.__name__}: {cost}")

    def hostile(unit: str, length: int) -> float:
        text = (unit * length)[:length]
        return min(seconds(every_guard, [text]) for _ in range(3))

    costs = {unit: hostile(unit, HOSTILE_LENGTH) for unit in HOSTILE_UNITS}
    growth = max(hostile(unit, 8 * HOSTILE_LENGTH) / cost for unit, cost in costs.items())
    worst = max(costs, key=costs.__getitem__)
    print(f"Worst hostile {HOSTILE_LENGTH:,} characters: {costs[worst] * 1000:.0f} ms ({worst!r})")
    print(f"Eight times the length costs at most {growth:.1f} times as much")
    raise SystemExit(max(refused, flagged) > MAX_FALSE_ALARMS)


if __name__ == "__main__":
    main()
