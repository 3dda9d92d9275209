"""Template tags that tell whether and how matching runs on this site."""

from django import template

from matching import policy

register = template.Library()
register.simple_tag(policy.is_enabled, name="matching_enabled")
register.simple_tag(policy.describe_mode, name="matching_mode")
