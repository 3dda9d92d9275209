"""The website's forms, and what makes any form safe to send twice or after a sign-in ended."""
