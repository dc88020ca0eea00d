"""Global test configuration and fixtures."""

import os
from pathlib import Path
from typing import ClassVar

import keyring
import pytest
from hypothesis import HealthCheck, settings
from PySide6.QtCore import QLocale

# Set before the app is imported, because it selects its language at import time.
os.environ["PWS_LANGUAGE"] = "en"

from pws_desktop.webengine.chromium import configure_chromium
from tests.loopback import LoopbackSite

pytest_plugins = [f"tests.{path.stem}" for path in Path(__file__).parent.glob("*_fixture*.py")]

os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
os.environ["QT_QPA_PLATFORM"] = "offscreen"
configure_chromium(safe_graphics=True)
QLocale.setDefault(QLocale.c())

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def create_site():
    """Return a factory of loopback servers, each a separate origin, stopped at teardown."""
    sites = []

    def start_site():
        sites.append(LoopbackSite())
        return sites[-1]

    yield start_site
    for running_site in sites:
        running_site.stop()


@pytest.fixture
def site(create_site):
    return create_site()


@pytest.fixture
def system_keyring():
    """Install an in-memory keyring. Tests without this fixture have no keyring."""

    class InMemoryKeyring(keyring.backend.KeyringBackend):
        priority = 1
        passwords: ClassVar = {}

        def get_password(self, service, name):
            return self.passwords.get(name)

        def set_password(self, service, name, password):
            self.passwords[name] = password

        def delete_password(self, service, name):
            self.passwords.pop(name, None)

    original_keyring = keyring.get_keyring()
    keyring.set_keyring(InMemoryKeyring())
    yield InMemoryKeyring.passwords
    keyring.set_keyring(original_keyring)
