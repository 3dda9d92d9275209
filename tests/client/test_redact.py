import pytest

from pairgora_client.redact import masked
from tests.support.planted_secrets import planted_secrets


def test_a_secret_of_this_environment_and_home_paths_are_masked(home, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", known := "correct horse battery")
    places = f"{home}/a /home/mira/b C:\\Users\\mira\\c /Users/mira/d"
    places += " C:\\Users\\Mira van Example\\e /mnt/c/Users/Mira O'Example/f /home/mira and g/h"
    assert masked(f"error: {known} refused in {places}") == (
        "error: [secret] refused in ~/a ~/b ~\\c ~/d ~\\e ~/f ~ and g/h"
    )


def test_a_secret_that_colours_split_is_masked_too():
    token = next(text for kind, text, _ in planted_secrets(1) if kind == "a GitHub token")
    assert masked(f"fatal: bad {token[:9]}\x1b[1m{token[9:]}") == "fatal: bad [secret]"


def test_a_path_that_only_starts_like_a_long_home_is_kept(monkeypatch):
    monkeypatch.setenv("HOME", f"/srv/{'a' * 60}/home")
    assert masked(f"/srv/{'a' * 60}/work") == f"/srv/{'a' * 60}/work"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"c:\users\mira van example\a", r"~\a"),
        ("C:/USERS/MIRA/a /HOME/mira/b /users/mira/c /mnt/c/users/mira/d", "~/a ~/b ~/c ~/d"),
        ("file:///C:/Users/Mira%20Example/a file:///c%3A/users/mira/b", "file://~/a file://~/b"),
        ("?path=C%3A%5CUsers%5Cmira%5Ca&to=%2Fhome%2Fmira", "?path=~%5Ca&to=~"),
        (r"\\wsl$\Ubuntu\home\mira\a", r"~\a"),
        ("file:///SRV/mira%20example/a", "file://~/a"),
    ],
)
def test_a_home_path_is_masked_in_any_case_and_as_a_url(monkeypatch, text, shown):
    monkeypatch.setenv("HOME", "/srv/Mira Example")
    assert masked(text) == shown


def test_a_web_route_is_no_home_path():
    routes = "GET /users/password/new, /users/42/posts, /users/sign_in, https://a.example/Users/b"
    assert masked(routes) == routes
