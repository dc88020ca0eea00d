"""Grid layout of tiles, with no overlaps and no vertical gaps."""

from collections.abc import Iterable, Sequence
from copy import replace
from itertools import count

from pws_desktop.models.boards import GRID_COLUMNS, GridArea, Tile

_MIN_TILE_SIZE = 2
_MAX_TILE_HEIGHT = 30
_MAX_TOP = 10_000


def clamp_area(area: GridArea) -> GridArea:
    width = min(max(area.width, _MIN_TILE_SIZE), GRID_COLUMNS)
    height = min(max(area.height, _MIN_TILE_SIZE), _MAX_TILE_HEIGHT)
    left, top = min(max(area.left, 0), GRID_COLUMNS - width), min(max(area.top, 0), _MAX_TOP)
    return GridArea(left, top, width, height)


def compact_tiles(tiles: Iterable[Tile]) -> tuple[Tile, ...]:
    """Move each tile up as far as possible, in reading order. Earlier tiles win ties."""
    column_heights, placed = [0] * GRID_COLUMNS, []
    for tile in sorted(tiles, key=lambda tile: tile.area.top):
        columns = slice(tile.area.left, tile.area.left + tile.area.width)
        area = replace(tile.area, top=max(column_heights[columns]))
        column_heights[columns] = [area.bottom] * area.width
        placed.append(replace(tile, area=area))
    return tuple(sorted(placed, key=lambda tile: (tile.area.top, tile.area.left)))


def move_tile(tiles: Sequence[Tile], tile_id: int, area: GridArea) -> tuple[Tile, ...]:
    """Move tile `tile_id` to `area`, and compact the other tiles around it."""
    area = clamp_area(area)
    [tile] = (candidate for candidate in tiles if candidate.id == tile_id)
    others = [candidate for candidate in tiles if candidate is not tile]
    if area.top > tile.area.top:
        others = list(compact_tiles(others))
    return compact_tiles([replace(tile, area=area), *others])


def find_free_area(tiles: Sequence[Tile], width: int, height: int) -> GridArea:
    """Return the first free area of `width` by `height`, in reading order."""
    areas = (
        GridArea(left, top, width, height)
        for top in count()
        for left in range(GRID_COLUMNS - width + 1)
    )
    return next(area for area in areas if not any(area.has_overlap(tile.area) for tile in tiles))
