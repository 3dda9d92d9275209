"""Routes of the hook, the plugins and seek-only tokens."""

from django.urls import path

from pairgora_client.setup.clients import HOOK_DOWNLOAD
from website.views import agents, connect

urlpatterns = [
    path(HOOK_DOWNLOAD, connect.hook_download, name="hook_download"),
    path("pairgora-<slug:client>.zip", connect.plugin_download, name="plugin_download"),
    path("me/seek-tokens", agents.add_seek_token, name="add_seek_token"),
    path(
        "me/seek-tokens/<int:token_id>/revoke", agents.revoke_seek_token, name="revoke_seek_token"
    ),
]
