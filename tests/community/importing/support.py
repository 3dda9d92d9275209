"""Importing in this process, as the command does. All notes and threads here are made up."""

import json
import subprocess
import zipfile
from collections import Counter

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from community.importing.locating import locate
from community.importing.run import end_run, store_items
from pairgora_client.readers.item_file import sample_of
from pairgora_client.readers.source_reader import SourceReader
from pairgora_common.import_items import Options, ignored_hashes, in_batches, listing_of


def write(folder, files):
    """A content of None removes the file."""
    for name, content in files.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def git(folder, *arguments):
    identity = ["-c", "user.name=Example", "-c", "user.email=example@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def upload(browser, path, query=""):
    file = SimpleUploadedFile(path.name, path.read_bytes())
    return browser.post(f"/me/imports/upload{query}", {"file": file}, follow=True)


def read(path):
    with SourceReader() as reader:
        reader.add(path)
        return list(reader)


class Run:
    def __init__(self, actor, path, **given):
        started = timezone.now()
        with SourceReader() as reader:
            reader.add(path)
            items = list(reader)
        about = {"name": path.name, "place": str(path)[-64:], "one_note": reader.one_note}
        options = locate(actor.pair, Options(**about | given), sample_of(items, len(items)))
        options = options.model_copy(update={"listing": listing_of(items, options)})
        self.outcomes = [
            outcome
            for batch in in_batches(items)
            for outcome in store_items(actor.pair, options, batch)
        ]
        self.results = Counter(outcome.result for outcome in self.outcomes)
        self.cards = [outcome.card for outcome in self.outcomes if outcome.card]
        ignored = ignored_hashes(reader.ignored, options)
        self.ending = {} if options.dry_run else end_run(actor.pair, options, started, ignored)
        self.gone = self.ending.get("gone", [])


def runbook(name, fix="Restart it."):
    return f"# {name}\n\n## Symptoms\n\nThe {name} alert fires.\n\n## Mitigation\n\n{fix}\n"


def runbooks(folder, count):
    return write(folder, {f"{n:03}.md": runbook(f"Quokka{n}") for n in range(count)})
