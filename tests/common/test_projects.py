import subprocess

import pytest

from pairgora_common.projects import project_name, projects_of

SHOP = "github.com/acme/shop"


@pytest.mark.parametrize(
    ("remote", "name"),
    [
        ("git@github.com:acme/shop.git", SHOP),
        ("github.com:acme/shop", SHOP),
        ("git@github.com:/acme/shop.git/", SHOP),
        (" https://GitHub.com/Acme/Shop.git\n", SHOP),
        ("https://www.github.com/acme/shop/tree/main/src?tab=readme#top", SHOP),
        ("https://ada:p@ss:w/rd@github.com:443/acme/shop.git", SHOP),
        ("git+https://x-access-token:abc@github.com/acme/shop", SHOP),
        ("ssh://git@ssh.github.com:443/acme/shop.git", SHOP),
        ("ssh://git@github.com:acme/shop.git", SHOP),
        ("git://github.com/acme/shop", SHOP),
        ("github.com/acme/shop.git", SHOP),
        ("ada:secret@github.com/acme/shop", SHOP),
        ("git.example.com:8443/acme/shop", "git.example.com/acme/shop"),
        ("git@git.example.com:2222/acme/shop.git", "git.example.com/acme/shop"),
        ("git@github.com:1234/shop.git", "github.com/1234/shop"),
        ("https://gitlab.com/acme/web/shop/-/issues/3", "gitlab.com/acme/web/shop"),
        ("ssh://git@code.example.com:7999/web/shop.git", "code.example.com/web/shop"),
        ("https://code.example.com/scm/web/shop.git", "code.example.com/web/shop"),
        ("git@ssh.dev.azure.com:v3/acme/My%20Web/shop", "dev.azure.com/acme/my%20web/shop"),
        ("https://acme@dev.azure.com/acme/web/_git/shop", "dev.azure.com/acme/web/shop"),
        ("https://acme.visualstudio.com/web/_git/shop", "dev.azure.com/acme/web/shop"),
        ("git@git.sr.ht:~ada/shop", "git.sr.ht/~ada/shop"),
        ("git@gitbox:acme/shop.js.git", "gitbox/acme/shop.js"),
        ("ssh://ada@review.example.com:29418/shop", "review.example.com/shop"),
        ("git@gitbox:shop.git", "gitbox.local/shop"),
    ],
)
def test_each_spelling_of_a_remote_gives_one_name(remote, name):
    assert project_name(remote) == name
    assert project_name(name) == name


@pytest.mark.parametrize(
    "remote",
    [
        *("", "shop", "acme/shop", "our web shop", "https://github.com", "github.com/acme"),
        *("/srv/git/shop.git", "../acme/shop", "file:///srv/acme/shop", "C:/code/acme/shop"),
        *("javascript:alert(1)", "https://example.com/a/../b", "example.com/a/<b>"),
        *("https://ada:hunter2@", "example.com/a/" + "b" * 300, "a." * 900),
    ],
)
def test_other_text_is_refused_with_an_example_and_without_an_echo(remote):
    with pytest.raises(ValueError, match=r"git@github\.com:acme/shop\.git") as refused:
        project_name(remote)
    assert "hunter2" not in str(refused.value)


@pytest.fixture
def git(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def run(line):
        subprocess.run(["git", *line.split()], cwd=tmp_path, check=True, capture_output=True)

    run("init shop")
    return run


def test_a_fork_belongs_to_origin_and_upstream_in_subfolders_and_worktrees(git, tmp_path):
    git("-C shop remote add upstream https://github.com/acme/shop")
    git("-C shop remote add deploy git@deploy.example.com:apps/shop.git")
    git("-C shop remote add origin git@github.com:ada/shop.git")
    git("-C shop -c user.name=a -c user.email=a@example.com commit --allow-empty -m first")
    git("-C shop worktree add ../hotfix")
    for folder in ("shop", "shop/src/deep", "hotfix", "hotfix/src"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        assert projects_of(str(tmp_path / folder)) == ["github.com/ada/shop", SHOP]


def test_a_remote_of_another_name_counts_when_it_is_the_only_one(git, tmp_path):
    git("-C shop remote add github git@github.com:acme/shop.git")
    assert projects_of(str(tmp_path / "shop")) == [SHOP]


def test_no_project_outside_a_repository_or_with_a_remote_on_disk(git, tmp_path):
    git("-C shop remote add origin /srv/git/acme/shop.git")
    assert projects_of(str(tmp_path / "shop")) == projects_of(str(tmp_path)) == []


@pytest.mark.parametrize("url", ["gh:acme/shop", "git@work:acme/shop", "github.com-ada:acme/shop"])
def test_a_machines_own_short_names_are_expanded(git, tmp_path, url):
    git("config --global url.https://github.com/.insteadOf gh:")
    (tmp_path / ".ssh").mkdir()
    hosts = "Host other\n HostName example.com\nHost work github.com-ada\n HostName github.com\n"
    (tmp_path / ".ssh/config").write_text(hosts)
    git(f"-C shop remote add origin {url}")
    assert projects_of(str(tmp_path / "shop")) == [SHOP]
