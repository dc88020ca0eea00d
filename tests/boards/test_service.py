from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.boards.layout import compact_tiles, find_free_area, move_tile
from pws_desktop.boards.service import remove_tile
from pws_desktop.core.progress import Progress
from pws_desktop.models.boards import GRID_COLUMNS, Board, GridArea, Tile
from pws_desktop.models.watches import WatchSource, WatchSourceKind

COORDINATES = st.integers(-3, 40)


@given(
    st.lists(
        st.tuples(
            st.integers(0, 5),
            st.builds(GridArea, COORDINATES, COORDINATES, COORDINATES, COORDINATES),
        )
    )
)
def test_layout_has_no_overlaps_overflow_or_gaps(moves):
    tiles = ()
    for tile_id in range(6):
        tiles = compact_tiles(
            [*tiles, Tile(1, find_free_area(tiles, 2 + tile_id, 7 - tile_id), id=tile_id)]
        )
    for tile_id, area in moves:
        tiles = move_tile(tiles, tile_id, area)
        assert sorted(tile.id for tile in tiles) == list(range(6))
        assert not any(a.area.has_overlap(b.area) for a, b in combinations(tiles, 2))
        assert all(0 <= tile.area.left <= GRID_COLUMNS - tile.area.width for tile in tiles)
        assert {tile.area.top for tile in tiles} <= {0, *(tile.area.bottom for tile in tiles)}
        assert compact_tiles(tiles) == tiles == move_tile(tiles, tiles[-1].id, tiles[-1].area)


@pytest.mark.parametrize("remove_board", [False, True])
def test_undo_removal_restores_tile_watch_and_history(space, create_fare_site, remove_board):
    create_fare_site("Ferry")
    board_id, tile = space.boards.add_source(None, WatchSource(WatchSourceKind.SITE, "Ferry"))
    watch = space.watch_checker.check_watch(tile.watch_id, Progress()).watch
    if remove_board:
        previous_board = space.boards.remove(board_id)
    else:
        previous_board = space.boards.update(board_id, lambda board: remove_tile(board, tile.id))
    assert space.watches.get_all() == {}
    space.boards.save(previous_board)
    assert (space.boards.get_all(), space.watches.get_all()) == (
        {board_id: previous_board},
        {watch.id: watch},
    )
    assert [point.number for point in space.watches.get_history(watch)] == [42]


def test_undo_board_removal_preserves_newer_board(space):
    removed_board = space.boards.remove(space.boards.save(Board("Old")).id)
    space.boards.save(Board("New"))
    space.boards.save(removed_board)
    assert {board.name for board in space.boards.get_all().values()} == {"Old", "New"}


def test_restoring_watch_restores_its_tiles(space, fare_site):
    watch, board = space.watches.get_by_name("W"), space.boards.save(Board("B"))
    for _ in range(2):
        board, _tile = space.boards.with_watch(board, watch)
    space.boards.save(board)
    space.watches.remove(watch)
    assert space.boards.save(space.boards.get(board.id)).tiles == ()
    space.watches.restore_watch(watch.id)
    assert [tile.id for tile in space.boards.get(board.id).tiles] == [1, 2]
