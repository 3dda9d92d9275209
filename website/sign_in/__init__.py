"""How humans and feed readers sign in: Pairgora's adapters for django-allauth."""
