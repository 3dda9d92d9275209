"""What credentials look like: the patterns of detect-secrets, and the formats that it lacks.

Every pattern here must take linear time: a run of unbounded length either ends the pattern or
cannot hold the pattern's own start.
"""

import binascii
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from pairgora_common import tokens
from pairgora_common.secrets.library import patterns_of
from pairgora_common.secrets.values import is_filled_in, is_password, is_random

SHORTEST_TOKEN = 20
_SHORTEST_KEY = 16  # a password counts from 12 characters, which `_VALUE` asks for

# Names of keys and tokens that open nothing, by what stands before the word and after it.
_HARMLESS_BEFORE = (
    r"(?i)(?:pub|cache|idempotency|foreign|sort|partition|row|object|host|site|socket|gpg|pgp|recv"
    r"|page|next|continuation|cursor|sync|device|push)[_ -]?$|publi(?:c|shable)[\w-]*$"
)
_QUALIFIED = r"(?i)(?:[\w.-]|(?:api|app|secret|access|private|licen[cs]e) )$"
_HASH = r"[0-9a-f]{16}"
_HARMLESS_AFTER = r"(?i)(?:id|file|path|dir|name|ur[il]|hash|sha\d*|digest|fingerprint|ref|arn)$"


def _is_token(match: re.Match[str]) -> bool:
    return is_filled_in(match["secret"])


def _is_signed(match: re.Match[str]) -> bool:
    return match["signature"] is not None and _is_token(match)


def _is_password(match: re.Match[str]) -> bool:
    return is_password(match["secret"], match["user"])


def _is_random(match: re.Match[str]) -> bool:
    return is_random(match["secret"])


def _is_basic_password(match: re.Match[str]) -> bool:
    encoded = match["secret"].rstrip("=")
    if len(encoded) % 4 == 1:  # no base64 has this length
        return _is_random(match)
    user, colon, password = binascii.a2b_base64(f"{encoded}==").decode("latin-1").partition(":")
    if not colon:
        return len(encoded) >= SHORTEST_TOKEN and _is_random(match)
    is_key_as_user = len(user) >= _SHORTEST_KEY and is_random(user)
    return is_key_as_user or (bool(password) and is_password(password, user))


def _is_named_secret(match: re.Match[str]) -> bool:
    value, word = match["secret"], match["word"].lower()
    before = match.string[max(0, match.start() - 40) : match.start()]
    if re.search(_HARMLESS_AFTER, match["rest"]) and word != "secret":
        return False
    if word in ("key", "token") and re.search(_HARMLESS_BEFORE, before):
        return False
    if len(value) < _SHORTEST_KEY and not word.startswith("p"):
        return False
    # A bare `key` is as often a map's or an index's, and in prose a hash may follow any word.
    is_bare_key = word == "key" and not re.search(_QUALIFIED, before)
    is_prose = match["gap"] is not None and not re.search(r"-[\w-]*$|_$", before)
    if is_bare_key and is_prose:
        return False
    if (is_bare_key or is_prose) and (
        len(value) < SHORTEST_TOKEN or value.islower() or value.isupper() or re.search(_HASH, value)
    ):
        return False
    return is_random(value)


def _is_generated_password(match: re.Match[str]) -> bool:
    value = match["secret"]
    is_mixed = all(re.search(kind, value) for kind in ("[!#$&*]", "[a-z]", "[A-Z]"))
    return is_mixed and not re.search(_SYMBOL, value) and is_random(value)


@dataclass(frozen=True)
class Format:
    """One kind of credential. Its pattern runs only on text that holds one of its cues."""

    kind: str
    cues: tuple[str, ...]
    source: Callable[[], str]  # a pattern with a group named `secret`
    is_real: Callable[[re.Match[str]], bool] = _is_token

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source(), re.ASCII)


# A token starts a word, or follows an escape such as `\n` or `%20`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"


def _whole_token(pattern: str) -> str:
    # Providers lengthen their tokens, and masking must leave no end behind.
    return rf"{_START}(?P<secret>(?:{pattern})[\w-]*)"


LIBRARY_DETECTORS: list[str] = []


def _library(kind: str, cues: str, detector: str, part: slice = slice(None)) -> Format:
    LIBRARY_DETECTORS.append(detector)
    return Format(
        kind, tuple(cues.split()), lambda: _whole_token("|".join(patterns_of(detector)[part]))
    )


def _token(kind: str, cues: str, pattern: str) -> Format:
    return Format(kind, tuple(cues.split()), lambda: _whole_token(pattern))


_OWN = [prefix for name, prefix in vars(tokens).items() if name.endswith("_PREFIX")]
_BASE64 = "[A-Za-z0-9+/]"
# The header alone is prose. Key material must follow it, and is masked up to the footer.
_PRIVATE_KEY = (
    r"(?s)(?P<secret>(?:-{0,5}BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY|Private-Lines: )"
    rf"(?:(?!END |BEGIN ).){{1,200}}?(?<!{_BASE64})"
    rf"(?={_BASE64}{{0,63}}[a-z][A-Z])(?={_BASE64}{{0,63}}\d){_BASE64}{{40}}"
    r"(?:(?:(?!BEGIN |Private-Lines).)*?END [A-Z0-9 ]{0,20}KEY(?: BLOCK)?-*|[A-Za-z0-9+/=\s\\]*))"
)
_JWT = r"(?P<secret>eyJ[\w-]{8,}+(?:=*+\.[\w-]{8,}+=*+\.(?P<signature>[\w-]{16,}))?)"
_URL_PASSWORD = (
    r"""://(?P<user>[^\s:/?#"<>]*+):"""
    r"""(?P<secret>[^\s/?"`\\@]++(?:@[^\s/?"`\\@,;']++(?=@))*)@[\w\[$<{]"""
)
_QUOTE = r"""(?:\\?["'`])?"""
# Any printable characters up to a quote, a closing tag or the next setting, less closing marks.
_NEXT_SETTING = r"[&;,][A-Za-z][a-z_.]{2}[A-Za-z_.]{0,30}=|[&;](?:id|[A-Z]{3,12})="
_MARK = rf"""(?!</|{_NEXT_SETTING})[^\s"'`\\\x7f-\U0010ffff]"""
_VALUE = rf"(?=(?:{_MARK}){{12}})(?P<secret>(?:{_MARK})+(?<![,;.)\]}}]))"
_SECRET_WORDS = ("pass", "pw", "secret", "token", "key", "credential", "auth", "sessionid")
_ASSIGNMENT = (
    r"(?P<word>(?i:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|credentials?|auth|sessionid))"
    r"(?P<rest>(?:[_-]\w|[A-Z\d])[\w-]{0,24}+|)"
    rf"(?:{_QUOTE}\]?[ \t]{{0,20}}(?:=>|[:?]=|(?:: ?(?i:str|string) ?)?=|:)[ \t]{{0,20}}"
    r"""|["'], ?(?=["'])|\((?=["'])"""  # define("NAME", "…"), setName("…")
    r"|>(?:(?![@:])|(?=\S{0,200}</))"  # <name>…, but not the placeholder in user:<name>@host
    r"""|["']?\s{1,40}value["']?[=:] ?"""  # a name and its value, as Kubernetes and .NET list them
    rf"|(?P<gap>(?: is:?)? {{1,4}})(?!-[a-z-])){_QUOTE}{_VALUE}"
)
_USER_OPTION = rf"""(?<!\w)(?:-[uU] ?|-user[ =]|-auth[ =]){_QUOTE}[^\s:"']{{0,100}}+:{_VALUE}"""
_PASSWORD_OPTION = (
    r"(?:(?:mysql|mariadb|mongo|sshpass|login|sqlcmd)[^\n|;]{0,120}? -[pP] ?"
    rf"|redis-cli[^\n|;]{{0,120}}? -a |(?i:identified (?:with \w{{1,30}} )?by) ){_QUOTE}{_VALUE}"
)
# What a password generator makes is known after any name.
_GENERATED = r"""[=:] ?["']?(?P<secret>[\w!#$&*%^@+-]{20,64}+)(?![^\s"'`,;])"""
_SYMBOL = (
    r"[$_][a-z]{3,}[$_]|^[_$]{2}|^_[$Z]|[a-z]{4}[$#][a-zA-Z][a-z]{3}"  # as compilers write them
)
_AWS_SECRET = rf"(?i:secret_?access_?key)\W{{1,6}}(?P<secret>{_BASE64}{{40}})(?!{_BASE64})"
_AUTHORIZATION = rf"(?:[Bb]earer|(?i:authorization)\W{{1,4}}(?:[Tt]oken|Bot|Api-?Key)) {_VALUE}"
_BASIC = rf"(?i:authorization\W{{1,6}}basic) (?P<secret>{_BASE64}{{8,}}+=*)"

# Each of these is one word of `SHORTEST_TOKEN` characters or more, which holds a cue as spelled.
TOKEN_FORMATS = (
    _token(
        "a Pairgora token",
        " ".join(_OWN),
        f"(?:{'|'.join(_OWN)})[A-Za-z0-9]{{{tokens.TOKEN_LENGTH}}}",
    ),
    _library("an AWS access key", "AKIA ASIA ABIA ACCA A3T", "aws.AWSKeyDetector", slice(1)),
    _library("an Azure storage key", "AccountKey=", "azure_storage_key.AzureStorageKeyDetector"),
    _library("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", "github_token.GitHubTokenDetector"),
    _library(
        "a GitLab token",
        "glpat- gldt- glft- glsoat- glrt- GR1348941 glcbt- glimt- glptt- glagent- gloas-",
        "gitlab_token.GitLabTokenDetector",
    ),
    _library("a Mailchimp key", "-us", "mailchimp.MailchimpDetector"),
    _library("a PyPI token", "pypi-AgE", "pypi_token.PypiTokenDetector"),
    _library("a SendGrid key", "SG.", "sendgrid.SendGridDetector"),
    _library("a Slack token or webhook", "xox hooks.slack", "slack.SlackDetector"),
    _library("a Square secret", "sq0csp-", "square_oauth.SquareOAuthDetector"),
    _library("a Stripe key", "k_live_", "stripe.StripeDetector"),
    # Its other pattern is the account's id, which is no secret.
    _library("a Twilio key", "SK", "twilio.TwilioKeyDetector", slice(1, 2)),
    # It starts with the digits of an id, in base64.
    _library(
        "a Discord bot token", "MT Mj Mz ND NT Nj Nz OD OT", "discord.DiscordBotTokenDetector"
    ),
    _token("a Telegram bot token", ":AA", r"(?:bot)?\d{8,10}:AA[\w-]{33}"),
    _token("a GitHub token", "github_pat_", r"github_pat_\w{50}"),
    _token("an Anthropic key", "sk-ant-", r"sk-ant-[\w-]{40}"),
    _token("an OpenRouter key", "sk-or-", r"sk-or-v\d-[0-9a-f]{48}"),
    _token(
        "an OpenAI-style key", "sk-", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{40}|[A-Za-z0-9]{32})"
    ),
    _token("a Google API key", "AIza", r"AIza[\w-]{35}"),
    _token("a Google OAuth secret", "GOCSPX- ya29.", r"GOCSPX-[\w-]{28}|ya29\.[\w.-]{40,}"),
    _token("a Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{34}"),
    _token("an npm token", "npm_", r"npm_[A-Za-z0-9]{36}"),
    _token("a Slack token or webhook", "xapp-", r"xapp-\d-\w{8,12}-\d{8,14}-\w{24}"),
    _token("a Stripe webhook secret", "whsec_", r"whsec_[A-Za-z0-9]{32}"),
    _token("a Groq key", "gsk_", r"gsk_[A-Za-z0-9]{48}"),
    _token("an xAI key", "xai-", r"xai-[A-Za-z0-9]{60}"),
    _token("a Perplexity key", "pplx-", r"pplx-[A-Za-z0-9]{40}"),
    _token("a Replicate token", "r8_", r"r8_[A-Za-z0-9]{37}"),
    _token("a DigitalOcean token", "_v1_", r"do[opr]_v1_[0-9a-f]{64}"),
    _token("a Docker Hub token", "dckr_", r"dckr_[po]at_[\w-]{27}"),
    _token("a Shopify token", "shp", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}"),
    _token("a Supabase key", "sbp_ sb_secret_", r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{30}"),
    _token("a Linear key", "lin_api_", r"lin_api_[A-Za-z0-9]{40}"),
    _token("a Notion token", "ntn_", r"ntn_[A-Za-z0-9]{40}"),
    _token("a Databricks token", "dapi", r"dapi[0-9a-f]{32}"),
    _token("a Vault token", "hvs.", r"hvs\.[\w-]{24}"),
    _token("an Atlassian token", "ATATT3", r"ATATT3[\w=-]{60,}"),
    _token("an Artifactory key", "AKCp", r"AKCp[A-Za-z0-9]{60}"),
    _token("an age key", "AGE-SECRET-KEY-", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    _token("a Discord webhook", "/api/webhooks/", r"api/webhooks/\d{17,20}/[\w-]{60}"),
    # The library's pattern takes quadratic time, and ends before the signature.
    Format("a JSON Web Token", ("eyJ",), lambda: _JWT, _is_signed),
    Format("a password or key", tuple("!#$&*"), lambda: _GENERATED, _is_generated_password),
)
# These are known by what stands before them. Each pattern starts with a cue, given in lower case.
CONTEXT_FORMATS = (
    Format("a private key", ("-----begin ", "begin ", "private-lines"), lambda: _PRIVATE_KEY, bool),
    Format("an AWS secret key", ("secret_access", "secretaccess"), lambda: _AWS_SECRET),
    Format("a password in a URL", ("://",), lambda: _URL_PASSWORD, _is_password),
    Format("a bearer credential", ("bearer ", "authorization"), lambda: _AUTHORIZATION, _is_random),
    Format(
        "a password for Basic authentication",
        ("authorization",),
        lambda: _BASIC,
        _is_basic_password,
    ),
    Format("a password or key", _SECRET_WORDS, lambda: _ASSIGNMENT, _is_named_secret),
    Format("a password in a command", ("-u", "-auth"), lambda: _USER_OPTION, _is_random),
    Format(
        "a password in a command",
        ("mysql", "mariadb", "mongo", "sshpass", "login ", "sqlcmd", "redis-cli", "identified "),
        lambda: _PASSWORD_OPTION,
        _is_random,
    ),
)
