"""Orders bookmarks and folders as a depth-first tree."""

from collections.abc import Iterable, Iterator

from pws_desktop.models.import_export import Bookmark, FolderPath


def walk_bookmark_tree(
    bookmarks: Iterable[Bookmark], folders: Iterable[FolderPath]
) -> Iterator[tuple[int, Bookmark | FolderPath | None]]:
    """Yield (depth, item). A path opens a folder, and None closes it.

    A folder takes the position of its first bookmark, so empty folders come last.
    """
    contents: dict[FolderPath, list[Bookmark | FolderPath]] = {(): []}

    def get_contents(folder: FolderPath) -> list[Bookmark | FolderPath]:
        if folder not in contents:
            for path in (folder[:end] for end in range(1, len(folder) + 1)):
                if path not in contents:
                    contents[path] = []
                    contents[path[:-1]].append(path)
        return contents[folder]

    for bookmark in bookmarks:
        get_contents(bookmark.folder).append(bookmark)
    for folder in folders:
        get_contents(folder)

    stack = [iter(contents[()])]
    while stack:
        item = next(stack[-1], None)
        if item is None:
            stack.pop()
        if stack:
            yield len(stack), item
        if isinstance(item, tuple):
            stack.append(iter(contents[item]))
