"""Build backups of format 1, and corrupt stored page versions."""

import lzma
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

FORMAT_1_PATH = Path(__file__).parent / "storage" / "formats" / "version-1.db.xz"
# The tables that are empty in a small backup of format 1.
OMITTED_TABLES = "asset copy blob vector entry shingle links ranks step job".split()  # noqa: SIM905


def write_format_1_backups(directory):
    """Return the paths of a full and a small backup of the stored format-1 space."""
    directory.mkdir(exist_ok=True)
    database = directory / "source.db"
    database.write_bytes(lzma.decompress(FORMAT_1_PATH.read_bytes()))
    with zipfile.ZipFile(full_path := directory / "full.zip", "w") as archive:
        archive.write(database, "space.db")
    with closing(sqlite3.connect(database)) as connection, connection:
        for table in OMITTED_TABLES:
            connection.execute(f"DELETE FROM {table}")
        connection.execute("UPDATE page SET copy_id = NULL, original_id = NULL")
        connection.execute("INSERT INTO fulltext (fulltext) VALUES ('delete-all')")
    small_path = directory / "small-2026-01-01.zip"
    with zipfile.ZipFile(small_path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(database, "without-copies.db")
    database.unlink()
    return full_path, small_path


def corrupt_version(path, database, url):
    """Flip one bit, in the file `path`, of the body that `database` holds for `url`."""
    with closing(sqlite3.connect(database)) as connection:
        [(body,)] = connection.execute(
            "SELECT data FROM page JOIN page_version ON page_version.id = version_id"
            " JOIN blob ON blob.id = body_id WHERE page.url = ?",
            [url],
        )
    path.write_bytes(path.read_bytes().replace(body[:60], body[:59] + bytes([body[59] ^ 1])))
