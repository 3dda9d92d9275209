"""The names by which `pairgora connect` signs in to a site, with OAuth's device flow."""

CLIENT_ID = "pairgora-connect"
GRANT_TYPE = "urn:ietf:params:oauth:grant-type:device_code"
START_PATH = "/oauth/device_authorization"
