from django.urls import re_path

from mcp_app.oauth import device, discovery, exchange, registration

urlpatterns = [
    re_path(r"^oauth/token/?$", exchange.token),
    re_path(r"^oauth/device_authorization/?$", device.start),
    re_path(r"^oauth/revoke/?$", exchange.revoke),
    re_path(r"^oauth/register/?$", registration.register),
    re_path(r"^\.well-known/oauth-authorization-server/?$", discovery.authorization_server),
    re_path(r"^\.well-known/oauth-protected-resource(?P<path>/.*|)$", discovery.protected_resource),
    re_path(r"^(?:api/.*/)?\.well-known(?:/|$)", discovery.unknown, name="unknown"),
]
