import html
import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from core.markdown import rendering
from core.markdown.highlight import LANGUAGES
from core.markdown.rendering import Renderer
from tests.support.hostile_markdown import HOSTILE, filled

REL = 'rel="nofollow ugc noopener"'

COMMANDS = [
    "rm -f build/*.o dist/*.so",
    "def f(*args, **kwargs)",
    r"del C:\temp\*.log \\host\share\*",
    r"grep 'a\|b' *.txt",
    "rm *cache* *.tmp",
    "apt list *python* --installed",
    "find . -name '*test*' -o -name \"*spec*\"",
    "cp **/*.js src/**/lib/** out",
    "x = 2**3**2 + a*b*c * 2 * 3",
    "git diff HEAD~~ main~~",
    "SELECT count(*), t.* FROM t",
    r"echo \`date\` \* \_ __a__",
    "printf 'a\tb'  '&amp;'",
    "undefined reference to `foo' in `main'",
]
PLACES = ["{}", "Run {} first.", "- {}", "1. Do:\n   {}", "> {}", "**Fix:** {}", "## {}"]
_pieces = [*"*\\_~|<>&#[]()$'\"`=/.-+!{} \t", "**", "~~", "&lt;", " -f ", "a", "src", "1"]
shell_lines = st.builds(
    "{} {}x{}".format,
    st.sampled_from(["rm", "grep", "echo", "./run.sh", "mytool --all", "A=1 make"]),
    st.lists(st.sampled_from(_pieces), max_size=12).map("".join),
    st.sampled_from(["", "*", "**", "`", "~~"]),
)


@pytest.fixture
def no_clock(monkeypatch):
    """So that what is rendered does not depend on the machine's speed."""
    monkeypatch.setattr(rendering.time, "thread_time", lambda: 0.0)


def render(text):
    return Renderer().render(text)


def visible(page):
    return html.unescape(re.sub(r"<[^>]+>", "", page.replace("<br>", "\n")))


@pytest.mark.usefixtures("no_clock")
class TestDialect:
    @pytest.mark.parametrize(
        "line",
        ["ALTER TABLE `order` ADD `key` int;", "RUN echo `uname -m`", "mysql> DROP TABLE `a`;"],
    )
    def test_a_statement_in_capitals_keeps_its_backticks(self, line):
        assert visible(render(line)) == line

    @pytest.mark.parametrize(
        ("text", "expected"),
        [
            ("**a** *b* `c`", "<p><strong>a</strong> <em>b</em> <code>c</code></p>"),
            ("# Title\ntext", "<h3>Title</h3>\n<p>text</p>"),
            ("Steps:\n1. a\n2. b", "<p>Steps:</p>\n<ol>\n<li>a</li>\n<li>b</li>\n</ol>"),
            ("```\na\n\n\tb <i>\n```", "<pre><code>a\n\n\tb &lt;i&gt;</code></pre>"),
            ("```\nnever closed", "<pre><code>never closed</code></pre>"),
            ("```no-such\nx\n```", "<pre><code>x</code></pre>"),
            ("```py\npass\n```", '<pre><code><span class="keyword">pass</span>\n</code></pre>'),
            ("[a](https://x.test/b_(c))", f'<p><a href="https://x.test/b_(c)" {REL}>a</a></p>'),
            ("![a](https://x.test/i.png)", f'<p><a href="https://x.test/i.png" {REL}>a</a></p>'),
            (
                "(see <https://x.test/?a=1&b=2>).",
                f'<p>(see &lt;<a href="https://x.test/?a=1&amp;b=2" {REL}>'
                "https://x.test/?a=1&amp;b=2</a>&gt;).</p>",
            ),
            ("`https://x.test`", "<p><code>https://x.test</code></p>"),
        ],
    )
    def test_markdown_becomes_html(self, text, expected):
        assert render(text) == expected

    @pytest.mark.parametrize(
        "text",
        [
            "- a\n  - b\n    - c\n- d",
            "- a\n    - b\n- c",
            "- a\n\t- b\n- c",
            "1. a\n   - b\n   - c\n2. d",
            "3) a\n4) b",
            "- a\n\n- b\n\n  more\n\nend",
            "- a\nlazy\n- b",
            "1. Run:\n   ```\n   make\n\n   done\n   ```\n2. Wait",
            "1. Run:\n```\nmake\n```\n2. Wait",
            "- ```\n  a *b*\n  ```\n- c",
            "- a\n  - b\n    ```\n    - c\n    ```\n  - d",
            "> Run:\n> ```\n> a\n>\n> b\n> ```\n> - c\n>   > d",
            "- a\n  > ```\n  > b\n  > ```",
            "Text\n## Heading\nMore",
            "Text\n| a | b |\n|---|---|\n| `1` | **2** |\n\nEnd",
            "- Text\n  | a | b |\n  |---|---|\n  | x \\| y | 2 |",
            "a | b\n--- | ---\n1 | 2\n> ps | wc",
            "Title\n=====\nText\n\nPart\n---\n**On**/**Off**",
            "# git bisect\n\nText",
            "````\n```\na\n```\n````",
            "~~~\na\n~~~",
            "Text\n\n    code\n\n      more\n\nEnd",
            "It ended in\n404. Sad",
            "**Note:** a (*very*) **bold `x` *and* more**, **--force** and *[a](https://x.test)*.",
            "In git this is *never* safe, and npm says `` `a` ``.",
            "这是**重点**内容",
            "a\n\n***\n\nb",
        ],
    )
    def test_it_reads_as_on_github(self, text):
        """markdown-it follows the specification that GitHub's Markdown is built on."""

        def shape(page):
            page = re.sub(r" (?:rel|tabindex)=\"[^\"]*\"| /(?=>)", "", page)
            page = re.sub(r"(?<=h)[1-6]>", "3>", page)
            return re.sub(r"\n*(<[^>]*>)\n*", r"\1", page)

        reference = MarkdownIt("commonmark", {"breaks": True}).enable("table")
        assert shape(render(text)) == shape(reference.render(text))

    def test_githubs_extras(self):
        assert render("- [x] ~~old~~ way") == "<ul>\n<li>☑ <del>old</del> way</li>\n</ul>"
        assert "<li>a<ul>" in render("1. a\n  - b")

    @pytest.mark.parametrize("command", COMMANDS)
    @pytest.mark.parametrize("place", PLACES)
    def test_a_command_is_shown_as_written(self, command, place):
        assert command in visible(render(place.format(command)))

    @settings(max_examples=300)
    @given(st.lists(shell_lines, min_size=1, max_size=3), st.sampled_from(["", "> ", "  "]))
    def test_no_character_of_a_command_is_lost(self, lines, prefix):
        opening = "- Run:" if prefix == "  " else f"{prefix}Run:"
        for fence in ([], ["```sh"]):
            text = "\n".join([opening, *(prefix + line for line in (*fence, *lines))])
            assert "\n".join(lines) in visible(render(text))

    @pytest.mark.parametrize(
        "text",
        [
            "all: a.o\n\tcc -o $@ $^\n\t@echo *done*",
            "Use:\n```make\nall: a.o\n\tcc -o $@ $^\n\t@echo *done*\n```",
            "1. Use:\n   ```\n   all: a.o\n   \tcc -o $@ $^\n   \t@echo *done*\n   ```",
            "1. Use:\n   ```\n   all: a.o\n\tcc -o $@ $^\n\t@echo *done*\n   ```",
            "1. Use:\n   ```\nall: a.o\n\tcc -o $@ $^\n\t@echo *done*\n   ```",
            "- Use:\n\t```\n\tall: a.o\n\t\tcc -o $@ $^\n\t\t@echo *done*\n\t```",
            "> ```\n> all: a.o\n> \tcc -o $@ $^\n>\t@echo *done*\n> ```",
            "Use:\n\n    all: a.o\n    \tcc -o $@ $^\n    \t@echo *done*",
            "Use:\n\n\tall: a.o\n\t\tcc -o $@ $^\n\t\t@echo *done*",
        ],
    )
    def test_a_makefile_keeps_its_tabs(self, text):
        code = re.search(r"<pre>.*</pre>", render(text), re.DOTALL)[0]
        assert visible(code).rstrip("\n") == "all: a.o\n\tcc -o $@ $^\n\t@echo *done*"

    @pytest.mark.parametrize("place", ["{}\nmake\n```", "- {}\n  make\n  ```"])
    @pytest.mark.parametrize("first", ["npm ci", "./configure", 'export A="b"', "A=1 make", "{"])
    def test_a_command_on_the_line_of_its_fence_is_kept(self, first, place):
        assert f"{first}\nmake" in visible(render(place.format(f"```{first}")))

    @pytest.mark.parametrize("info", ['py title="a.py"', "js {1,3}", "rust,ignore", "shell script"])
    def test_a_fences_attributes_are_no_code(self, info):
        assert visible(render(f"```{info}\nx\n```")).strip() == "x"

    @pytest.mark.parametrize(
        "line",
        [
            "fetch(`/api/${id}`)",
            "Call fetch(`/api/${id}`) and then log(name(), `done`).",
            "const url = `https:` + host;",
            "<a href={`/x/${id}`}>",
            "console.log(`a *b* c`)",
            "const query = gql`{ me }`;",
            "  url: `/api/${id}`,",
        ],
    )
    def test_a_string_in_backticks_keeps_them(self, line):
        assert visible(render(line)).strip() == line.strip()

    @pytest.mark.parametrize(
        "line", ["Set `${HOME}` first", "It failed (see `make`).", "`a` = `b`", "f(x) needs `x`"]
    )
    def test_code_in_a_sentence_is_still_code(self, line):
        assert "`" not in render(line)

    @pytest.mark.parametrize("place", ["{}", "1. {}"])
    @pytest.mark.parametrize(
        "fenced",
        [
            "```\n# a\n- *b*\n```\n",
            "```text\n# a\n- *b*```\n",
            "```# a\n- *b*\n``` ",
            "\n```\n# a\n- *b* ``` ",
        ],
    )
    def test_a_fence_may_open_and_close_in_mid_line(self, fenced, place):
        page = render(place.format(f"Use this: {fenced}Then **wait**."))
        assert visible(re.search(r"<pre>.*</pre>", page, re.DOTALL)[0]).strip() == "# a\n- *b*"
        assert "Use this:" in page
        assert "<strong>wait</strong>" in page

    @pytest.mark.parametrize("code", ["pytest", "TypeError: x is not a function\n  at y"])
    def test_the_words_on_the_line_of_a_fence_in_mid_line_are_code(self, code):
        assert render(f"See ```{code}\n```") == f"<p>See</p>\n<pre><code>{code}</code></pre>"

    def test_backticks_that_pair_with_no_fence_stay_text(self):
        page = render("Start with ``` like so:\n```\nend with ```\n```")
        assert visible(page) == "Start with ``` like so:\nend with ```"

    def test_unfenced_code_keeps_its_indentation_after_a_blank_line(self):
        assert "<code>    return x" in render("def f():\n    x = 1\n\n    return x")

    def test_a_table_drops_no_part_of_a_command(self):
        page = render("| Do |  Why |\n|-|-|\n| grep 'a\\|b' | ps | wc -l |\n| `a | b` | c |")
        cells = [visible(cell) for cell in re.findall(r"<td>(.*?)</td>", page)]
        assert cells == ["grep 'a\\|b'", "ps | wc -l", "a | b", "c"]

    def test_a_table(self):
        page = render("| a | b |\n| - | - |\n| 1 | 2 |")
        assert re.findall(r"<t[hd]>(.)", page) == ["a", "b", "1", "2"]

    @pytest.mark.parametrize(
        "text",
        [
            "<script>alert(1)</script>",
            "<img src=x onerror=alert(1)> and <!-- a comment -->",
            "List<Map<String, T>> &lt; &#60; &amp; &copy; R&D",
            "&lt;b&gt; at https://x.test/a &amp; more",
            "[click](javascript:alert(1)) [x](//evil.test) handlers[0](event)",
            "__init__.py, _private_ and settings.py",
            r"C:\Users\_me\[x] and \\server\share",
            "#include <stdio.h>\n#1 is open",
            "[1]: ftp://x.test/file",
            "<pre>0</pre>",
            "one\ntwo\n  three",
        ],
    )
    def test_text_stays_text(self, text):
        page = render(text)
        assert visible(page) == text
        assert set(re.findall(r"<(\w+)", page)) <= {"p", "br", "a"}
        assert set(re.findall(r'href="([^"]*)', page)) <= {"https://x.test/a"}

    @pytest.mark.parametrize(
        "log",
        [
            'Traceback (most recent call last):\n  File "a.py", line 1\n    f(*a, **b)\nKeyError',
            "java.lang.NullPointerException\n\tat a.B.<init>(B.java:3)\n\t... 3 more",
            "TypeError: x is undefined\n    at run (/app/a.js:1:2)",
            "2026-01-02 10:00:00 *** start ***\n-----\n2026-01-02 10:00:01 `end`",
            ">>> 2**3**2\n512",
            "@@ -1 +1 @@\n- old\n+ new",
            '  File "a.py", line 1\n    f(x)\n    ~~~~^^^\n    ~~~~\nKeyError',
            "* * * * * backup.sh",
            "Package Version\n------- -------\nhttpx   0.28.1",
            "# as root\napt install curl\n# then\nreboot",
            "steps:\n  - name: a\n    run: b\n---",
            "sort a \\\n  > b",
            "cat <<EOF\n# a\n- b\nEOF",
            "- timeout = 5\n- tries = 1\n+ timeout = 50",
            "* soft nofile 65535\n* hard nofile 65535",
            "*\t-\tmemlock\tunlimited",
            "* text=auto eol=lf",
            'ports:\n  - "8080:80"\n  - 443',
            "  depends_on:  # first\n  - db",
            "- name: Install it\n  apt: name=curl",
            "- ./data:/var/lib/data\n- cache",
            "services:\n  web:\n    image: a\n\n  db:\n    ports:\n      - 5432",
        ],
    )
    def test_a_pasted_log_is_kept_exactly(self, log):
        page = render(f"We saw:\n\n{log}\n\nThen it **stopped**.")
        assert visible(re.search(r"<pre>.*</pre>", page, re.DOTALL)[0]) == log
        assert page.endswith("<strong>stopped</strong>.</p>")

    @pytest.mark.parametrize("language", LANGUAGES)
    def test_highlighting_changes_no_character(self, language):
        code = "$ run <a b=\"c\"> # 1\n\tif (x) { return 'y'; }\n\n  end"
        assert visible(render(f"```{language}\n{code}\n```")).rstrip("\n") == code

    @settings(derandomize=True, max_examples=150, deadline=None)
    @given(
        st.lists(
            st.sampled_from(
                [
                    *'\n\n `*[]()<>|\\&#-"\x02\x03',
                    *("```", "https://x.test/", "<script>", "javascript:", "1. ", "    ", "a"),
                    *("<pre>0</pre>", "wzxhzdk:0", "](https://x.test/", " onclick="),
                ]
            ),
            max_size=40,
        ).map("".join)
    )
    def test_only_allowed_markup_comes_out(self, text):
        for tag in re.findall(r"<[^>]*>", render(text)):
            assert re.fullmatch(
                rf'</?\w+>|<ol start="\d+">|<table tabindex="0">|<a (href="https?://[^"]*" )?{REL}>'
                r'|<span class="\w+">',
                tag,
            )
            assert not tag.startswith(("<script", "<img"))


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_hostile_text_is_shown_without_an_error(text):
    assert render(text).startswith("<")


def test_a_page_that_is_out_of_time_shows_the_rest_as_plain_text(monkeypatch):
    ticks = itertools.count(step=0.001)
    monkeypatch.setattr(rendering.time, "thread_time", lambda: next(ticks))
    page = Renderer()
    costly = filled("`a` ")
    assert page.render(costly) == f"<p>{costly}</p>"
    assert page.render("**b**") == "<p><strong>b</strong></p>"
    for _ in range(3):
        page.render(costly)
    assert page.render("**<b>**\nc") == "<p>**&lt;b&gt;**<br>c</p>"
