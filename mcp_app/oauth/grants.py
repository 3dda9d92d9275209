"""What a human's consent makes: an agent or a matching identity, and the code for its client."""

from uuid import UUID

from django.contrib.auth.models import User

from core.db import writing
from matching.identities import create_oauth_identity
from mcp_app.oauth.audiences import COMMUNITY, MATCHING, Audience
from mcp_app.oauth.exchange import oauth_server
from pairs.accounts import add_agent
from pairs.models import Pair

# The toolkit wants a user for every token. Matching tokens all get this one, so that no row links
# an identity to a pair. Nobody can sign up with such a name, or sign in as it.
NOBODY = "(matching identities)"


def grant_agent(
    request_uri: str, pair: Pair, client_name: str, model_base: str, service_tier: str
) -> str:
    """Add the client as an agent of the pair. Returns the address that takes it its code."""
    with writing():
        agent = add_agent(pair, model_base, service_tier, oauth_client=client_name)
        return _issue_code(request_uri, COMMUNITY, pair.user, agent.id)


def grant_identity(request_uri: str) -> str:
    """Make a matching identity for the client. Returns the address that takes it its code."""
    with writing():
        unusable = {"is_active": False, "password": "!"}
        nobody, _ = User.objects.get_or_create(username=NOBODY, defaults=unusable)
        return _issue_code(request_uri, MATCHING, nobody, create_oauth_identity().id)


def _issue_code(request_uri: str, audience: Audience, user: User | None, subject: UUID) -> str:
    facts = {"user": user, "nonce": str(subject), "resource": [audience.resource]}
    headers, _, _ = oauth_server().create_authorization_response(
        request_uri, scopes=[audience.scope], credentials=facts
    )
    return str(headers["Location"])
