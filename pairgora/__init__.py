"""Settings and routes, the server, the operator's commands and the REST API."""
