"""Tells the store about normality models, which it cannot import."""

from posewire.core.config import Config
from posewire.normality.model import load_model, parse_model
from posewire.store.revisions import Models


def known_models(config: Config) -> Models:
    """A site's first revision names the configured model, or else the shipped one."""
    return Models(load_model(config.normality.model).to_bytes(), lambda content: parse_model(content).version)
