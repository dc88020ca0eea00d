"""Print results as a table or as JSON Lines, and messages to standard error."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.queries import Snippet
from pws_desktop.text.sanitization import sanitize_line

Record = Mapping[str, object]

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MAX_MESSAGE_LENGTH = 10_000
_MIN_TRUNCATION_WIDTH = 24


class Terminal:
    """Prints a command's output, and tracks whether it has reported an error."""

    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self.has_failed = False

    def print_records(
        self, records: Iterable[Record], columns: Mapping[str, str], empty_message: str = ""
    ) -> None:
        """Print `records` as JSON Lines, or as a table of `columns` (key to heading)."""
        if self.as_json:
            for record in records:
                print(json.dumps(record))
        elif rows := [[_format_cell(record[key]) for key in columns] for record in records]:
            _print_table([list(columns.values()), *rows])
        elif empty_message:
            self.print_message(empty_message)

    def print_text(self, text: str) -> None:
        """Print untrusted `text`, replacing control characters to block escape sequences."""
        print(_CONTROL_CHARACTERS.sub(" ", text))

    def print_csv(self, csv: str) -> None:
        self.print_text(csv.replace("\r\n", "\n").rstrip("\n"))

    def print_snippet(self, snippet: Snippet, indent: int) -> None:
        """Print `snippet` wrapped, with its matches in bold if the terminal supports that."""
        from rich.console import Console
        from rich.text import Span, Text

        text = _CONTROL_CHARACTERS.sub(" ", snippet.text)
        styled_text = Text(text, spans=[Span(*span, "bold") for span in snippet.match_spans])
        console = Console()
        for line in styled_text.wrap(console, max(console.width - indent, 20)):
            line.rstrip()
            console.print(Text(" " * indent) + line)
        print()

    def print_message(self, message: str) -> None:
        print(sanitize_line(message, _MAX_MESSAGE_LENGTH), file=sys.stderr)

    def report_error(self, message: str) -> None:
        self.has_failed = True
        self.print_message(f"pws: {message}")

    @contextmanager
    def continue_on_error(self) -> Iterator[None]:
        """Report and suppress a `PwsError`, so that the rest of a batch is processed."""
        try:
            yield
        except PwsError as error:
            self.report_error(str(error))


def _format_cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return _("yes") if value else _("no")
        case float():
            return f"{value:.3f}" if abs(value) < 100 else f"{value:.0f}"
        case list() | tuple():
            return ", ".join(map(_format_cell, value))
    return sanitize_line(str(value), _MAX_MESSAGE_LENGTH)


def _print_table(rows: list[list[str]]) -> None:
    """Print aligned `rows`, never truncating the last column, which is often a URL.

    rich's `Table` is not used, because it takes minutes on long lists.
    """
    from rich.cells import cell_len, set_cell_size

    max_width = max(shutil.get_terminal_size().columns // 2 - 10, _MIN_TRUNCATION_WIDTH)
    widths = [min(max(map(cell_len, column)), max_width) for column in zip(*rows, strict=True)]
    for *cells, last_cell in rows:
        padded_cells = (
            set_cell_size(cell, width)
            if cell_len(cell) <= width
            else set_cell_size(cell, width - 1) + "…"
            for cell, width in zip(cells, widths, strict=False)
        )
        print("  ".join([*padded_cells, last_cell]).rstrip())
