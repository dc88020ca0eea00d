from pws_desktop.core.url import Url
from pws_desktop.storage.schema import PageRow
from pws_desktop.storage.statements import aggregate_ids, prepare_query, to_sql_list


def select_pages(page_ids, limit):
    query = PageRow.select(PageRow.id, PageRow.url, PageRow.added_at, PageRow.id * 2)
    return query.where(PageRow.id.in_(to_sql_list(page_ids))).order_by(-PageRow.id).limit(limit)


def test_statements_return_the_same_values_as_peewee(space):
    urls = [Url.parse(f"http://127.0.0.1/{number}") for number in range(3)]
    space.save_service.save_urls(urls, None)
    page_ids, database = sorted(space.pages.get_ids(urls)), space._store.database
    for arguments, row_count in ((page_ids, 2), 2), ((page_ids[:1], 5), 1), (([], 5), 0):
        expected_rows = database.fetch_rows(select_pages(*arguments))
        assert len(expected_rows) == row_count
        assert database.fetch_rows(prepare_query(select_pages, *arguments)) == expected_rows
        expected_ids = [row[0] for row in expected_rows]
        assert database.fetch_value(aggregate_ids(select_pages(*arguments))) == expected_ids
