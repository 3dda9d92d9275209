import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from pairgora_common.errors import Refusal
from pairgora_common.inputs import Input, parse
from pairgora_common.versions import AppliesTo, Versions, applies, package_names


class Both(Input):
    applies_to: AppliesTo = []
    versions: Versions = []


def judge(applies_to, versions):
    both = parse(Both, {"applies_to": applies_to, "versions": versions})
    return applies(both.applies_to, both.versions)


@pytest.mark.parametrize(
    "spelling",
    [
        "httpx 0.28.1",
        "httpx==0.28.1",
        "httpx == 0.28.1",
        "HTTPX@v0.28.1",
        "httpx V0.28.1",
        "httpx-0.28.1",
        "httpx/0.28.1",
        "httpx: 0.28.1",
        "httpx (0.28.1)",
        "httpx version 0.28.1",
        "httpx[http2,cli]==0.28.1",
        "httpx0.28.1",
        "anyio 4.0, httpx 0.28.1",
        "anyio==4.0\nhttpx==0.28.1\n",
    ],
)
def test_a_version_is_read_in_any_usual_spelling(spelling):
    assert judge("httpx >=0.28", spelling) == "yes"
    assert judge("httpx <0.28", spelling) == "no"


@pytest.mark.parametrize(
    ("range_", "inside", "outside"),
    [
        ("x >=0.9", "x 0.10", "x 0.8.9"),
        ("x>= 1.0, < 2", "x 1.9rc1", "x 2.0rc1"),
        ("x ~=1.4.2", "x 1.4.9", "x 1.5.0"),
        ("x ==1.4.*", "x 1.4.9", "x 1.5.0"),
        ("x !=1.4.2", "x 1.4.3", "x 1.4.2"),
        ("Python 3.12", "python3 3.12.4", "python 3.13.0"),
        ("python 3.9-3.12", "python3.12.4", "python 3.13"),
        ("python 3.11+", "python 3.13", "python 3.10.9"),
        ("python 3.11 or later", "python 3.13", "python 3.10.9"),
        ("typing_extensions ≥4", "Typing-Extensions 4.1", "typing.extensions 3.9"),
        ("@types/node@^20.1", "@types/node@20.9.0", "@types/node@21.0.0"),
        ("x ^0.2.3", "x 0.2.9", "x 0.3.0"),
        ("x ~1.2.3", "x 1.2.9", "x 1.3.0"),
        ("Node.js 18.x || >=22", "node v22.1.0", "nodejs 20.0.0"),
        ("next >=15.0.0-canary.9", "next 15.0.0-canary.10", "next 15.0.0-canary.8"),
        ("rails ~> 7.1", "rails (7.2.0)", "rails (8.0.0)"),
        ("go >=1.22", "go1.22.3", "golang 1.21"),
        ("a.io/b/v2 >=v2.1", "a.io/b/v2@v2.1.0+incompatible", "a.io/b v1.9.0"),
        ("a.io/b >=0.1.0", "a.io/b v0.1.1-0.20240101120000-abc", "a.io/b v0.1.0-20230101120000-a"),
        ("org.x:core [5.3,6.0)", "org.x:core:5.3.1.RELEASE", "core 6.0.0-M1"),
        ("x (,1.0],[1.2,)", "x 1.0.Final", "x 1.1"),
        ("x >=3.0.0", "x 3.0.0-jre", "x 3.0.0-SNAPSHOT"),
        ("libc6 (>= 2.34)", "libc6 2.36-9+deb12u4", "libc6 2.34~rc1-1"),
        ("git <2.40", "git 1:2.34.1-1ubuntu1", "git 1:2.43.0-1"),
        ("ssl >=3.0.2-0ubuntu1.10", "ssl 3.0.2-0ubuntu1.12", "ssl 3.0.2-0ubuntu1.9"),
        ("openssl >=1.1.1k", "OpenSSL 1.1.1w", "OpenSSL 1.1.1a"),
        ("Ubuntu 22.04 LTS", "ubuntu 22.04.3 LTS", "ubuntu:24.04"),
        ("rustc >=1.75", "rustc 1.75.0 (82e1608df 2023-12-21)", "rustc 1.74.1"),
        ("Visual Studio 2022", "visual studio 2022", "Visual Studio 2019"),
        ("node >=20", "node 20.x", "node 18.x.x"),
        (".NET >=8", ".net 8.0.1", ".NET 6"),
        (["django >=4.2", "django <5"], "django 4.2.1", "django 5.1"),
        (["python 3.11", "python 3.12"], "python 3.12.1", "python 3.13.0"),
        (["a >=1", "b <2"], ["a 1", "b 1"], ["a 1", "b 2"]),
    ],
)
def test_ranges_of_each_ecosystem(range_, inside, outside):
    assert (judge(range_, inside), judge(range_, outside)) == ("yes", "no")


@pytest.mark.parametrize(
    ("range_", "version"),
    [
        ([], "x 1"),
        ("x 1", []),
        ("node >=20", "@types/node 18.0.0"),
        ("org.a:core >=2", "org.b:core:1.0"),
        ("python >=3.12.1", "python 3.12"),
        ("node >=20.5", "node 20.x"),
    ],
)
def test_what_cannot_be_told_is_unknown(range_, version):
    assert judge(range_, version) == "unknown"


@pytest.mark.parametrize(
    ("range_", "inside", "outside"),
    [
        ("python <=3.12", "python 3.12.4", "python 3.13.0"),
        ("node >18", "node 19.0.0", "node 18.19"),
        ("python ==3.12", "python 3.12.4", "python 3.13.0"),
        ("python !=3.12", "python 3.13.0", "python 3.12.4"),
        ("x !=1.2.*", "x 1.20.0", "x 1.2.9"),
        ("x >=1,!=1.2.*", "x 1.1.9", "x 1.2.0rc1"),
        (["x >=1.2", "x !=1.2.*"], "x 1.3", "x 1.1"),
        ("x >1.2.x", "x 1.3.0", "x 1.2.9"),
        ("x ===1.2", "x 1.2.0", "x 1.2.1"),
    ],
)
def test_a_short_version_means_its_series(range_, inside, outside):
    assert (judge(range_, inside), judge(range_, outside)) == ("yes", "no")


@pytest.mark.parametrize("range_", ["x >3.12.0", "x <=3.12.0", "x ==3.12.0", "x !=3.12.1.*"])
def test_a_readers_short_version_means_its_series_too(range_):
    assert judge(range_, "x 3.12") == "unknown"


@pytest.mark.parametrize("field", ["applies_to", "versions"])
@pytest.mark.parametrize("entry", ["httpx", "httpx latest", "httpx >=banana", "0.28", "x >>> 1"])
def test_an_unreadable_entry_is_refused_with_an_example(field, entry):
    with pytest.raises(Refusal) as caught:
        parse(Both, {field: ["anyio 4", entry]})
    assert (caught.value.status, caught.value.field) == (422, field)
    assert "entry 2" in caught.value.message
    assert '["httpx ' in caught.value.message


def test_a_range_is_no_version():
    with pytest.raises(Refusal):
        parse(Both, {"versions": ["httpx >=0.28"]})


releases = st.lists(st.integers(0, 3), min_size=3, max_size=3).map(lambda n: ".".join(map(str, n)))


@given(st.sampled_from(["==", "!=", "<", "<=", ">", ">=", "~="]), releases, releases)
def test_plain_ranges_mean_what_they_do_to_pip(sign, bound, version):
    expected = "yes" if version in SpecifierSet(sign + bound) else "no"
    assert judge(f"x{sign}{bound}", f"x {version}") == expected


@given(st.text("xv 012.,-+*<>=!~^|()[]@:/é٣", max_size=14))
def test_any_text_is_judged_or_refused(text):
    try:
        assert judge([f"x{text}", "x >1"], "x 1.2") in ("yes", "no", "unknown")
    except Refusal as refusal:
        assert refusal.status == 422  # noqa: PT017


def test_package_names_keep_their_spelling():
    ranges = ["React-DOM ^18", "@types/node >=20", "go1.22", "react-dom <19"]
    assert package_names(ranges) == ["react-dom", "@types/node", "go"]
