"""The composition root shared by the GUI, the CLI and the phone server."""

from pws_desktop.app.space import Space
from pws_desktop.app.user_services import UserServices

__all__ = ["Space", "UserServices"]
