import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.text.embedding import Embedder
from pws_desktop.text.vectors import EMBEDDING_DIMENSIONS


def test_page_embedding_is_deterministic(embedder):
    first = embedder.embed_page("Owls", "They hunt at night.")
    embedder.embed_page("A long page \ud800", "Some of the words. " * 10_000)
    assert embedder.embed_page("Owls", "They hunt at night.") == first
    assert len(first) == EMBEDDING_DIMENSIONS


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12 345 …",
        "Москва является столицей России.",
        "東京は日本の首都です。",
        "Les abeilles récoltent le nectar des fleurs pour fabriquer leur miel dans la ruche.",
        "De trein is vandaag in Utrecht blijven staan omdat er een storing was.",
    ],
)
def test_empty_and_non_english_pages_have_no_embedding(embedder, text):
    assert embedder.embed_page("", text) is None


@pytest.mark.parametrize("title", ["Myocardial infarction", "Solar panel prices fall again today"])
def test_english_title_alone_is_embedded(embedder, title):
    assert embedder.embed_page(title, "")


def test_nonsense_query_has_no_known_words(embedder):
    assert embedder.embed_query("the heart attack").vocabulary_coverage == 1
    assert embedder.embed_query("xyzzyq").vocabulary_coverage == 0


def test_corrupt_model_raises_descriptive_error(tmp_path):
    with pytest.raises(PwsError, match="Install it again"):
        Embedder(tmp_path)
