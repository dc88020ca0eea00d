"""The dialog that starts the phone server and shows its QR code."""

from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QLabel,
    QPushButton,
    QWidget,
)

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import confirm_action
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.server import interfaces

if TYPE_CHECKING:
    from pws_desktop.server.listener import PhoneServer

_QR_MODULE_PIXELS = 5

# The address with its token, its QR code as a PNG, and the certificate's fingerprint.
_AccessLink = tuple[str, bytes, str | None]


class PhoneDialog(QDialog):
    """Lives as long as the window, and keeps the server running while hidden."""

    enable_checkbox: QCheckBox
    networks: QComboBox
    link_panel: QWidget
    qr_code: QLabel
    address_label: QLabel
    certificate: QLabel
    error_label: QLabel
    copy_button: QPushButton
    open_button: QPushButton
    renew_button: QPushButton
    buttons: QDialogButtonBox

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "phone_dialog")
        self._context, self._space = context, context.session.space
        # Until the window closes, only this thread accesses the server.
        self._task_pool = context.session.create_serial_pool()
        self._server: PhoneServer | None = None
        self.url = ""
        self.enable_checkbox.toggled.connect(lambda _checked: self._apply_server_state())
        self.networks.activated.connect(lambda _index: self._apply_server_state())
        self.copy_button.clicked.connect(lambda: QGuiApplication.clipboard().setText(self.url))
        self.open_button.clicked.connect(lambda: QDesktopServices.openUrl(QUrl(self.url)))
        self.renew_button.clicked.connect(self._confirm_token_renewal)
        self.buttons.rejected.connect(self.reject)

    def show_dialog(self) -> None:
        if not self.enable_checkbox.isChecked():
            self._task_pool.run(interfaces.list_lan_addresses, self._show_interfaces)
        self._context.actions.get_action(ActionId.PHONE_VIEW).setChecked(
            self.enable_checkbox.isChecked()
        )
        self.open()

    def release_resources(self) -> None:
        self._task_pool.close()
        self._stop_server()

    def _show_interfaces(self, ip_addresses: list[str]) -> None:
        self.networks.clear()
        self.networks.addItems(ip_addresses or [interfaces.LOOPBACK])
        self.networks.setVisible(len(ip_addresses) > 1)
        self.enable_checkbox.setEnabled(True)
        self._show_error(
            ""
            if ip_addresses
            else _("This computer is on no local network, so only it can connect.")
        )

    def _apply_server_state(self) -> None:
        self._context.actions.get_action(ActionId.PHONE_VIEW).setChecked(
            self.enable_checkbox.isChecked()
        )
        self.link_panel.hide()
        if self.enable_checkbox.isChecked():
            self._task_pool.run(
                partial(self._start_server, self.networks.currentText()),
                self._show_access_link,
                self._on_start_failed,
            )
        else:
            self._task_pool.run(self._stop_server)

    def _start_server(self, host: str) -> _AccessLink:
        from pws_desktop.server.listener import PhoneServer

        self._stop_server()
        try:
            self._server = PhoneServer(self._space, host, interfaces.DEFAULT_PORT)
        except PwsError:
            self._server = PhoneServer(self._space, host, 0)
        return _build_access_link(self._server)

    def _stop_server(self) -> None:
        if self._server:
            self._server.close()
            self._server = None

    def _confirm_token_renewal(self) -> None:
        confirm_action(
            self,
            _("Make a new code?"),
            _("Every phone and browser that was let in is shut out until it has the new one."),
            _("New Code"),
            lambda: self._task_pool.run(
                self._renew_token, self._show_access_link, self._show_error
            ),
        )

    def _renew_token(self) -> _AccessLink | None:
        if self._server is None:
            return None
        self._server.token.renew_token()
        return _build_access_link(self._server)

    def _show_access_link(self, access_link: _AccessLink | None) -> None:
        if access_link and self.enable_checkbox.isChecked():
            self.url, image = access_link[0], QPixmap()
            image.loadFromData(access_link[1])
            self.qr_code.setPixmap(image)
            text = _("Scan this with the phone’s camera.\nListening on {address}")
            self.address_label.setText(text.format(address=QUrl(self.url).authority()))
            if fingerprint := access_link[2]:
                self.certificate.setText(interfaces.describe_certificate(fingerprint))
            self.certificate.setVisible(bool(fingerprint))
            self.link_panel.show()

    def _on_start_failed(self, message: str) -> None:
        self.enable_checkbox.setChecked(False)
        self._show_error(message)

    def _show_error(self, message: str) -> None:
        self.error_label.setText(message)
        self.error_label.setVisible(bool(message))


def _build_access_link(server: PhoneServer) -> _AccessLink:
    import segno

    url, image = server.url, BytesIO()
    segno.make_qr(url).save(image, kind="png", scale=_QR_MODULE_PIXELS)
    return url, image.getvalue(), server.fingerprint
