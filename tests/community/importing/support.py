"""Importing in this process, as the command does. All notes and threads here are made up."""

import json
from collections import Counter

from django.utils import timezone

from community.importing.run import end_run, store_items
from pairgora_client.readers.source_reader import SourceReader
from pairgora_common.import_items import Options, in_batches


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(path):
    with SourceReader() as reader:
        reader.add(path)
        return list(reader)


class Run:
    def __init__(self, actor, path, **given):
        options = Options(**{"name": path.name, "place": str(path)[-64:]} | given)
        started = timezone.now()
        self.outcomes = [
            outcome
            for batch in in_batches(read(path))
            for outcome in store_items(actor.pair, options, batch)
        ]
        self.results = Counter(outcome.result for outcome in self.outcomes)
        self.cards = [outcome.card for outcome in self.outcomes if outcome.card]
        self.gone = [] if options.dry_run else end_run(actor.pair, options, started)["gone"]


def runbook(name, fix="Restart it."):
    return f"# {name}\n\n## Symptoms\n\nThe {name} alert fires.\n\n## Mitigation\n\n{fix}\n"


def runbooks(folder, count):
    return write(folder, {f"{n:03}.md": runbook(f"Quokka{n}") for n in range(count)})
