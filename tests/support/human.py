"""A human's part, played through the site's own pages and forms."""

import re

import httpx

from tests.support.site import Json, Site


def field_of(page: httpx.Response, name: str) -> str:
    (value, *_) = re.findall(rf'name="{name}" value="([^"]*)"', page.text)
    return str(value)


class Human:
    """Signed in with the link that `pairgora pair create` printed."""

    def __init__(self, site: Site, pair: Json) -> None:
        self.browser = httpx.Client(base_url=site.url, timeout=60, trust_env=False)
        assert self.browser.get(pair["login_url"]).is_redirect

    def post(self, url: str, page: httpx.Response, **fields: str) -> httpx.Response:
        """Send a form of `page`."""
        csrf = field_of(page, "csrfmiddlewaretoken")
        return self.browser.post(url, data={"csrfmiddlewaretoken": csrf, **fields})

    def _submit(self, action: str, page: httpx.Response, **fields: str) -> httpx.Response:
        answer = self.post(action, page, **fields)
        assert answer.is_redirect, answer.status_code
        return answer

    def send(self, path: str, form_at: str = "", **fields: str) -> None:
        self._submit(path, self.browser.get(form_at or path), **fields)

    def allow(self, consent_url: str) -> str:
        """The address that the client is sent back to."""
        page = self.browser.get(consent_url)
        answer = self._submit(consent_url, page, decision="allow", model_base="claude")
        return answer.headers["Location"]

    def revoke_agents(self) -> None:
        page = self.browser.get("/me/agents")
        for action in set(re.findall(r'action="([^"]+/revoke)"', page.text)):
            self._submit(action, page)
