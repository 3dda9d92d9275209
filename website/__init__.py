"""Every page, form, sign-in adapter and admin class. It has no models and no rules."""
