"""A user's boards. Each edit produces a new Board, so undo stores the previous one."""

from collections.abc import Callable, Mapping
from copy import replace

from pws_desktop.boards.layout import compact_tiles, find_free_area, move_tile
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.boards import Board, GridArea, Join, TableOptions, Tile
from pws_desktop.models.changes import Change
from pws_desktop.models.fields import FieldShape
from pws_desktop.models.watches import FieldValues, Watch, WatchSource
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import MAX_NAME_LENGTH, sanitize_line, validate_name
from pws_desktop.watches.service import WatchService

MAX_TILES = 200


class BoardService:
    """Creates, edits and deletes one user's boards."""

    def __init__(self, store: Store, watches: WatchService, user_id: int) -> None:
        self._store, self._watches, self._user_id = store, watches, user_id

    def get_all(self) -> dict[int, Board]:
        """Return the boards by id, without the tiles of deleted watches."""
        watches = self._watches.get_all()
        return {
            board_id: replace(
                board, tiles=compact_tiles(tile for tile in board.tiles if tile.watch_id in watches)
            )
            for board_id, board in self._load_boards().items()
        }

    def get(self, board_id: int) -> Board:
        if (board := self.get_all().get(board_id)) is None:
            raise PwsError(_("This board has been deleted."))
        return board

    def get_by_name(self, name: str) -> Board:
        for board in self.get_all().values():
            if board.name == name.strip():
                return board
        raise PwsError(_("There is no board named “{name}”.").format(name=name))

    def build_default_board(self) -> Board:
        """Return an unsaved board with one tile for each watch."""
        tiles = (
            Tile(watch_id, GridArea(index % 3 * 4, index // 3 * 4), id=watch_id)
            for index, watch_id in enumerate(self._watches.get_all())
        )
        return Board(_("All watches"), tuple(tiles))

    def save(self, board: Board) -> Board:
        board = replace(board, name=validate_name(board.name))
        if len(board.tiles) > MAX_TILES:
            raise PwsError(_("A board holds {most} tiles at most.").format(most=MAX_TILES))
        with self._store.write(Change.BOARDS):
            stored_boards = self._load_boards()
            if any(
                other.name == board.name and other.id != board.id
                for other in stored_boards.values()
            ):
                raise PwsError(
                    _("There is already a board named “{name}”.").format(name=board.name)
                )
            old_watch_ids = _get_watch_ids(stored_boards.get(board.id))
            for watch_id in _get_watch_ids(board) - old_watch_ids:
                self._watches.restore_watch(watch_id)
            # Keep the tiles of deleted watches, in case those watches are restored.
            deleted_watch_ids = old_watch_ids - self._watches.get_all().keys()
            hidden_tiles = (
                [
                    tile
                    for tile in stored_boards[board.id].tiles
                    if tile.watch_id in deleted_watch_ids
                ]
                if deleted_watch_ids
                else []
            )
            full_board = replace(
                board,
                tiles=(*(tile for tile in board.tiles if tile not in hidden_tiles), *hidden_tiles),
            )
            board = replace(board, id=self._store.boards.put(self._user_id, full_board))
            self._remove_unused_watches(old_watch_ids)
        return board

    def remove(self, board_id: int) -> Board:
        with self._store.write(Change.BOARDS):
            board = self.get(board_id)
            self._store.boards.delete(board_id)
            self._remove_unused_watches(_get_watch_ids(board))
        return board

    def update(self, board_id: int, transform: Callable[[Board], Board]) -> Board:
        """Save the result of `transform` and return the previous board."""
        with self._store.write():
            old_board = self.get(board_id)
            self.save(transform(old_board))
        return old_board

    def with_watch(self, board: Board, watch: Watch) -> tuple[Board, Tile]:
        """Return `board` with a new tile for `watch` in the first free area, and that tile."""
        area = find_free_area(board.tiles, *_get_default_size(self._watches.get_schemas(watch)))
        existing_tiles = (*board.tiles, *self._load_boards().get(board.id, board).tiles)
        tile_id = 1 + max((other.id for other in existing_tiles), default=0)
        tile = Tile(watch.id, area, id=tile_id)
        return replace(board, tiles=compact_tiles([*board.tiles, tile])), tile

    def add_source(
        self, board_id: int | None, source: WatchSource, name: str = ""
    ) -> tuple[int, Tile]:
        """Add a watch without a rule, and its tile.

        If `board_id` is None, use the first board, creating one if there is none.
        """
        name = sanitize_line(name or self._watches.sources.get_title(source), MAX_NAME_LENGTH - 5)
        with self._store.write():
            boards = self.get_all()
            board = boards.get(board_id or 0) or next(iter(boards.values()), Board(_("My board")))
            watch = self._watches.save(Watch(self._watches.get_unique_name(name), (source,)))
            board, tile = self.with_watch(board, watch)
            return self.save(board).id, tile

    def _load_boards(self) -> dict[int, Board]:
        return self._store.boards.list_for_user(self._user_id)

    def _remove_unused_watches(self, watch_ids: set[int]) -> None:
        """Remove the watches in `watch_ids` that have no tile, rule or dependent."""
        watches, displayed_ids = (
            self._watches.get_all(),
            set[int]().union(*map(_get_watch_ids, self._load_boards().values())),
        )
        for watch_id in (watch_ids - displayed_ids) & watches.keys():
            watch = self._watches.get_all().get(watch_id)
            if watch and not watch.rule and not self._watches.list_dependents(watch_id):
                self._watches.remove(watch)
                self._remove_unused_watches(watch.input_watch_ids)


def with_tile(board: Board, tile: Tile) -> Board:
    return replace(
        board, tiles=tuple(tile if existing.id == tile.id else existing for existing in board.tiles)
    )


def with_table_options(
    board: Board, tile_id: int, field: str, transform: Callable[[TableOptions], TableOptions]
) -> Board:
    tile = get_tile(board, tile_id)
    others = (options for options in tile.table_options if options.field != field)
    return with_tile(
        board, replace(tile, table_options=(*others, transform(tile.get_table_options(field))))
    )


def with_join(options: TableOptions, join: Join) -> TableOptions:
    """Return `options` with `join`, replacing any join to the same watch and field."""
    target = join.other.watch_id, join.other.field
    others = (
        existing
        for existing in options.joins
        if (existing.other.watch_id, existing.other.field) != target
    )
    return replace(options, joins=(*others, join))


def with_area(board: Board, tile_id: int, area: GridArea) -> Board:
    return replace(board, tiles=move_tile(board.tiles, get_tile(board, tile_id).id, area))


def remove_tile(board: Board, tile_id: int) -> Board:
    return replace(board, tiles=compact_tiles(tile for tile in board.tiles if tile.id != tile_id))


def get_tile(board: Board, tile_id: int) -> Tile:
    for tile in board.tiles:
        if tile.id == tile_id:
            return tile
    raise PwsError(_("“{board}” has no tile {number}.").format(board=board.name, number=tile_id))


def _get_watch_ids(board: Board | None) -> set[int]:
    return {watch_id for tile in board.tiles for watch_id in tile.watch_ids} if board else set()


def _get_default_size(schemas: Mapping[str, FieldValues]) -> tuple[int, int]:
    """Return the initial width and height of a tile."""
    column_count = max(
        (len(schema.headings) for schema in schemas.values() if schema.has_items), default=0
    )
    has_values = any(not schema.has_items for schema in schemas.values())
    if any(schema.shape is FieldShape.CLIP for schema in schemas.values()):
        return 6, 6
    if not column_count:
        return 4, 4 if schemas else 3
    return 6 if has_values or column_count > 1 else 4, 6
