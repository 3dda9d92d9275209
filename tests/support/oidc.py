"""A real OpenID provider on loopback. Import the `oidc_provider` fixture to use it."""

import logging
import os
from dataclasses import dataclass
from unittest import mock

import httpx
import pytest
from oidc_provider_mock import run_server_in_thread


@dataclass
class Provider:
    url: str

    @property
    def env(self):
        """For `make_site(**provider.env)`."""
        return {
            "PAIRGORA_OIDC_ISSUER": self.url,
            "PAIRGORA_OIDC_CLIENT_ID": "pairgora",
            "PAIRGORA_OIDC_CLIENT_SECRET": "an-example-secret",
            "PAIRGORA_OIDC_DOMAINS": "example.org",
        }

    def add_user(self, subject, **claims):
        """By default with the verified address SUBJECT@example.org."""
        claims = {"email": f"{subject}@example.org", "email_verified": True} | claims
        httpx.put(f"{self.url}/users/{subject}", json=claims, trust_env=False).raise_for_status()

    def authorize(self, address, subject):
        """The user's part at the provider. Returns the address that they are sent back to."""
        return httpx.post(address, data={"sub": subject}, trust_env=False).headers["Location"]

    def sign_in_client(self, client, subject, onward=""):
        """With Django's test client. Returns the site's answer to the way back."""
        leaving = client.get("/accounts/oidc/sso/login/", {"next": onward})
        return client.get(self.authorize(leaving.url, subject))

    def sign_in(self, page, subject):
        """In Chromium, from a page with the button for single sign-on until back at the site."""
        # The provider's own page loads its styles from the internet.
        page.route("https://**", lambda route: route.abort())
        page.get_by_role("link", name="Sign in with").click()
        page.get_by_placeholder("sub").fill(subject)
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.wait_for_url(lambda url: not url.startswith(self.url))


@pytest.fixture(scope="module")
def oidc_provider():
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with (
        mock.patch.dict(os.environ, AUTHLIB_INSECURE_TRANSPORT="1"),
        run_server_in_thread() as server,
    ):
        yield Provider(f"http://localhost:{server.server_port}")


@pytest.fixture
def single_sign_on(oidc_provider, settings):
    """The site in this process is private, and uses the provider."""
    closed = {"PAIRGORA_PRIVATE": True, "PAIRGORA_OIDC_DOMAINS": ["*"]}
    for name, value in (oidc_provider.env | closed).items():
        setattr(settings, name, value)
    return oidc_provider
