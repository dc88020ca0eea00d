"""Collect the keys that the user has put into descriptions, watches and feed URLs."""

from pws_desktop.models.site_descriptions import SiteDescription
from pws_desktop.scraping.redaction import Redactor, find_description_secrets, find_secrets
from pws_desktop.scraping.secret_detection import is_secret_parameter
from pws_desktop.storage.store import Store


def load_descriptions(store: Store) -> dict[str, SiteDescription]:
    # Imported here because every command imports this module, and few need the locators.
    from pws_desktop.scraping.serialization import deserialize_site

    return {
        name: deserialize_site(text).description
        for name, text in store.site_descriptions.get_all().items()
    }


def load_redactor(store: Store) -> Redactor:
    descriptions = load_descriptions(store)
    secrets = [
        value
        for description in descriptions.values()
        for value in find_description_secrets(description)
    ]
    secrets += (value for feed in store.feeds.list_all() for value in find_secrets(feed.url.href))
    secrets += (
        value
        for watch in store.watches.list_for_user(None).values()
        for source in watch.sources
        if (description := descriptions.get(source.name))
        for site_input in description.inputs
        if isinstance(values := source.inputs.get(site_input.name), tuple)
        for value in values
        if is_secret_parameter(site_input.control_name, value)
    )
    return Redactor.from_secrets(secrets)
