from contextlib import closing

from pws_desktop.core.clock import get_current_time
from pws_desktop.core.url import Url
from pws_desktop.models.pages import NewPage
from pws_desktop.storage.store import Store
from pws_desktop.text.tokenizer import MAX_WORD_LENGTH, build_index_entry


def test_batch_replaces_and_inserts_entries_in_any_order(tmp_path):
    with closing(Store(tmp_path / "space.db")) as store, store.write():
        urls = [Url.parse(f"https://example.test/{name}") for name in "abc"]
        store.pages.insert_pages(map(NewPage, urls), get_current_time())
        store.search_index.put_all(
            {2: build_index_entry("", "tides"), 3: build_index_entry("", "tiles")}
        )
        store.search_index.put_all(
            {2: build_index_entry("", "timber"), 1: build_index_entry("", "timber tin")}
        )
        assert store.search_index.count_words_with_prefix("ti") == {
            "tiles": 1,
            "timber": 2,
            "tin": 1,
        }
        store.search_index.remove([3, 1, 3])
        assert store.search_index.count_words_with_prefix("ti") == {"timber": 1}


def test_entry_words_are_normalized_and_truncated():
    entry = build_index_entry("Café", f"Running C# 电池 {'x' * 99}", "Menu")
    words = ["cafe", "running", "c#", "电", "池", "x" * MAX_WORD_LENGTH, "menu"]
    assert sorted(entry.words.split()) == sorted(f"_{word}" for word in words)
