"""For pages of other apps, which may not import this one."""

from django import template

from matching import policy

register = template.Library()
register.simple_tag(policy.is_enabled, name="matching_enabled")
register.simple_tag(policy.describe_mode, name="matching_mode")
