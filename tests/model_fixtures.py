"""Fixtures for the real embedding model, downloaded once into a test-only cache."""

import pytest
from platformdirs import user_cache_path

from pws_desktop.core.errors import PwsError
from pws_desktop.network.model_download import install_model
from pws_desktop.text.embedding import Embedder


@pytest.fixture(scope="session")
def model_directory():
    """Return the model directory. The app finds it if PWS_MODEL_DIR is its parent."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PWS_MODEL_DIR", str(user_cache_path("pws-tests", appauthor=False)))
        try:
            return install_model()
        except PwsError as error:
            pytest.skip(str(error))


@pytest.fixture(scope="session")
def embedder(model_directory):
    return Embedder(model_directory)
