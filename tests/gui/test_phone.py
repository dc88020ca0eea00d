import hashlib
import ssl
from urllib.parse import urlsplit

import pytest
import requests
from PySide6.QtWidgets import QMessageBox

from pws_desktop.server import interfaces


@pytest.fixture
def phone_dialog(app, monkeypatch):
    """Enable the phone server, with loopback in place of the LAN address."""
    monkeypatch.setattr(interfaces, "list_lan_addresses", lambda: [interfaces.LOOPBACK])
    monkeypatch.setattr(interfaces, "DEFAULT_PORT", 0)
    app.trigger_action("phone_view")
    dialog = app.workspace.features.phone_dialog
    assert not app.window.action_registry.get_action("phone_view").isChecked()
    app.wait_until(dialog.enable_checkbox.isEnabled)
    dialog.enable_checkbox.click()
    app.wait_until(dialog.qr_code.isVisible)
    return dialog


def is_served(url):
    try:
        return requests.get(url).ok
    except requests.ConnectionError:
        return False


def test_switch_shows_qr_code_and_serves_until_disabled(app, phone_dialog, save_screenshot):
    save_screenshot(phone_dialog, "phone-dialog")
    assert not phone_dialog.qr_code.pixmap().isNull()
    phone_dialog.reject()
    assert is_served(phone_dialog.url)
    assert app.window.action_registry.get_action("phone_view").isChecked()
    app.trigger_action("phone_view")
    phone_dialog.enable_checkbox.click()
    app.wait_until(lambda: not is_served(phone_dialog.url))


def test_new_token_revokes_old_one_and_window_close_stops_server(app, phone_dialog):
    old_url = phone_dialog.url
    app.click_widget(phone_dialog.renew_button)
    [confirm_button] = [
        button
        for button in app.wait_for_dialog(QMessageBox).buttons()
        if button.text() == "New Code"
    ]
    app.click_widget(confirm_button)
    app.wait_until(lambda: phone_dialog.url != old_url)
    assert is_served(phone_dialog.url)
    assert not is_served(old_url)
    app.window.close()
    assert not is_served(phone_dialog.url)


def test_dialog_shows_fingerprint_of_served_certificate(force_https, phone_dialog, save_screenshot):
    save_screenshot(phone_dialog, "phone-dialog-https")
    assert phone_dialog.url.startswith("https://")
    pem = ssl.get_server_certificate(("127.0.0.1", urlsplit(phone_dialog.url).port))
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).digest().hex(":").upper()
    assert phone_dialog.certificate.isVisible()
    assert fingerprint in phone_dialog.certificate.text().replace("\n", ":")
