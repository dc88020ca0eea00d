"""Repository of boards, each stored as one JSON document."""

from copy import replace

import msgspec

from pws_desktop.models.boards import Board
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import BoardRow


class BoardRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def list_for_user(self, user_id: int) -> dict[int, Board]:
        query = BoardRow.select(BoardRow.id, BoardRow.document).where(BoardRow.user == user_id)
        return {
            board_id: replace(msgspec.json.decode(document, type=Board), id=board_id)
            for board_id, document in self._db.fetch_rows(query.order_by(BoardRow.id))
        }

    def put(self, user_id: int, board: Board) -> int:
        document = msgspec.json.encode(board).decode()
        query = BoardRow.insert(id=board.id or None, user=user_id, document=document)
        return int(self._db.execute(query.on_conflict("replace")))

    def delete(self, board_id: int) -> None:
        self._db.execute(BoardRow.delete().where(BoardRow.id == board_id))
