from django import template

from agents.gateway.config import ModelUnavailable, configured_model

register = template.Library()


@register.simple_tag
def model_trouble() -> str:
    """Why no model can be asked, or nothing if the settings are complete."""
    try:
        configured_model()
    except ModelUnavailable as trouble:
        return trouble.detail
    return ""
