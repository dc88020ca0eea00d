"""Delete boards and tiles so that they can be restored, with the watches that went with them."""

from copy import replace
from dataclasses import dataclass

import msgspec

from pws_desktop.boards.layout import compact_tiles
from pws_desktop.boards.service import BoardService, get_tile, remove_tile
from pws_desktop.core.clock import Clock
from pws_desktop.models.boards import Board, Tile
from pws_desktop.models.changes import Change
from pws_desktop.models.trash import TrashKind, TrashRecord
from pws_desktop.scraping.authoring.recording import make_unique_name
from pws_desktop.storage.store import Store
from pws_desktop.watches.service import WatchService


@dataclass(frozen=True, slots=True)
class BoardRemoval:
    """`board` holds only the removed tiles. `hidden_tiles` belong to watches deleted earlier."""

    board: Board
    hidden_tiles: tuple[Tile, ...]
    deleted_watch_ids: tuple[int, ...]


def decode_removal(record: TrashRecord) -> BoardRemoval:
    return msgspec.json.decode(record.document, type=BoardRemoval)


class BoardTrash:
    def __init__(
        self, store: Store, boards: BoardService, watches: WatchService, user_id: int, clock: Clock
    ) -> None:
        self._store, self._boards, self._watches = store, boards, watches
        self._user_id, self._clock = user_id, clock

    def remove_board(self, board_id: int) -> None:
        with self._store.write():
            watches, stored_boards = self._watches.get_all(), self._get_stored_boards()
            board = self._boards.remove(board_id)
            tiles = stored_boards[board_id].tiles
            hidden_tiles = tuple(tile for tile in tiles if tile.watch_id not in watches)
            self._add_record(TrashKind.BOARD, board, hidden_tiles, set(watches))

    def remove_tile(self, board_id: int, tile_id: int) -> None:
        with self._store.write():
            watch_ids, board = set(self._watches.get_all()), self._boards.get(board_id)
            tile = get_tile(board, tile_id)
            self._boards.save(remove_tile(board, tile_id))
            self._add_record(TrashKind.TILE, replace(board, tiles=(tile,)), (), watch_ids)

    def restore_record(self, record: TrashRecord) -> str:
        """Add the record's tiles to their board, recreated if missing. Return the board's name."""
        removal, stored_boards = decode_removal(record), self._get_stored_boards()
        board = stored_boards.pop(removal.board.id, replace(removal.board, tiles=()))
        name = make_unique_name(board.name, (other.name for other in stored_boards.values()))
        with self._store.write(Change.BOARDS):
            tiles = _append_tiles(board.tiles, removal.hidden_tiles)
            self._store.boards.put(self._user_id, replace(board, name=name, tiles=tiles))
            restored_tiles = _append_tiles(tiles, removal.board.tiles)[len(tiles) :]
            for tile in restored_tiles:
                for watch_id in tile.watch_ids:
                    self._watches.restore_watch(watch_id)
            # Listed first, the restored tiles regain their positions.
            self._boards.update(
                board.id,
                lambda old: replace(old, tiles=compact_tiles([*restored_tiles, *old.tiles])),
            )
        return name

    def _get_stored_boards(self) -> dict[int, Board]:
        return self._store.boards.list_for_user(self._user_id)

    def _add_record(
        self, kind: TrashKind, board: Board, hidden_tiles: tuple[Tile, ...], old_watch_ids: set[int]
    ) -> None:
        deleted_watch_ids = tuple(sorted(old_watch_ids - self._watches.get_all().keys()))
        document = msgspec.json.encode(BoardRemoval(board, hidden_tiles, deleted_watch_ids))
        self._store.trash.add(
            kind, board.name, document.decode(), self._clock(), user_id=self._user_id
        )


def _append_tiles(tiles: tuple[Tile, ...], new_tiles: tuple[Tile, ...]) -> tuple[Tile, ...]:
    """Concatenate, renumbering each of `new_tiles` whose id has been reused."""
    for tile in new_tiles:
        used_ids = {other.id for other in tiles}
        tiles += (replace(tile, id=max(used_ids) + 1) if tile.id in used_ids else tile,)
    return tiles
