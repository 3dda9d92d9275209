"""What small, costly uploads cost a site whose processes each have 1 GB, and its other users.

python -m bench.uploads
"""

import io
import re
import resource
import statistics
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import quoteattr

from tests.support.human import Human, field_of
from tests.support.site import Site

UPLOAD = "/me/imports/upload"
WORD_LIST = (
    '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>'
    f"{'<w:p><w:r><w:t>a</w:t></w:r></w:p>' * 20_000}</w:body></w:document>"
)


def zipped(name: str, text: str | bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return file.getvalue()


def post_with_list(length: int) -> bytes:
    body = quoteattr(f"<ol>{'<li>a</li>' * length}</ol>")
    question = '<row Id="1" PostTypeId="1" Title="Why?" AcceptedAnswerId="2" />'
    answer = f'<row Id="2" PostTypeId="2" ParentId="1" Body={body} />'
    return zipped("Posts.xml", f"<posts>{question}{answer}</posts>")


UPLOADS = {
    "A short note": zipped("a.md", "# Title\n\nText."),
    **{f"A post with a list of {n:,}": post_with_list(n) for n in (400, 2_000, 4_000, 20_000)},
    "Nested XML tags": zipped("Posts.xml", "<posts>" + "<a>" * 6_500_000),
    "Nested HTML tags": zipped("a.html", "<b>" * 6_500_000),
    "A TOML key of 3,000 parts": zipped("a.md", f"+++\n{'a.' * 2_999}a = 1\n+++\nText."),
    "A list of 20,000 in Markdown": zipped("a.md", "- a\n" * 20_000),
    "The same in HTML": zipped("a.html", "<ol>" + "<li>a" * 20_000),
    "The same in reStructuredText": zipped("a.rst", "- a\n" * 20_000),
    "The same in Word": zipped("a.docx", zipped("word/document.xml", WORD_LIST)),
}


def cpu_of(site: Site) -> float:
    """Return the seconds that the workers and their finished children have used."""
    return sum(sum(worker.cpu_times()[:4]) for worker in site.worker_processes())


def upload(human: Human, content: bytes) -> int:
    token = field_of(human.browser.get(UPLOAD), "csrfmiddlewaretoken")
    file = {"file": ("upload.zip", content)}
    return human.browser.post(UPLOAD, data={"csrfmiddlewaretoken": token}, files=file).status_code


def form_seconds(human: Human) -> float:
    """Time a form that writes to the database: that which renames an agent."""
    page = human.browser.get("/me/agents")
    action = re.findall(r'action="([^"]+/rename)"', page.text)[0]
    started = time.perf_counter()
    assert human.post(action, page, name="Benchmark").status_code < 400
    return time.perf_counter() - started


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))  # the site inherits it
    with TemporaryDirectory() as folder:
        site = Site(Path(folder, "site"))
        with site:
            pairs = [site.create_pair(name) for name in ("First", "Second", "Other")]
            first, second, other = (Human(site, pair) for pair in pairs)
            upload(first, UPLOADS["A short note"])
            for name, content in UPLOADS.items():
                before = cpu_of(site)
                status = upload(first, content)
                print(f"{name}, {len(content):,} bytes: {status}, {cpu_of(site) - before:.2f} s")
            alone, beside = [], []
            for _ in range(5):
                alone += [form_seconds(other) for _ in range(5)]
                with ThreadPoolExecutor(4) as pool:
                    costly = UPLOADS["A post with a list of 20,000"]
                    sent = [pool.submit(upload, one, costly) for one in [first, second] * 2]
                    while not all(one.done() for one in sent):
                        beside.append(form_seconds(other))
                        time.sleep(0.2)
            quiet, busy = statistics.median(alone), statistics.median(beside)
            print(f"Another's form: {quiet * 1000:.0f} ms, and {busy * 1000:.0f} ms beside four")


if __name__ == "__main__":
    main()
