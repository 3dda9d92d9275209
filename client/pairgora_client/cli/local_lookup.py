"""The hook's look-up of symptoms, for commands that search output on this machine."""

import time
from collections.abc import Sequence

from pairgora_client.cli.remote import Remote
from pairgora_client.hook.lookup import Lookup
from pairgora_client.hook.site import Site


def start_lookup(remote: Remote, seconds: float, projects: Sequence[str] = ()) -> Lookup:
    """Return a look-up that may ask the site for so many seconds.

    It asks even while the hook is pausing after a failure, because a human is waiting.
    """
    site = Site(remote.url, remote.token)
    site.end_pause()
    return Lookup(site, time.monotonic() + seconds, projects)
