from datetime import timedelta

import pytest
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QMessageBox, QSystemTrayIcon

from pws_desktop.gui.shell.main_window import MainWindow
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.changes import Change
from pws_desktop.models.watches import WatchStatus


@pytest.fixture
def scheduled_watch(space, raise_alert, clock):
    with space._store.write(Change.WATCHES):
        due_at = clock() + timedelta(days=1)
        space._store.watches.set_status(raise_alert.watch_id, WatchStatus(), clock(), due_at)


@pytest.fixture
def system_tray(monkeypatch):
    """Report a system tray as available. The offscreen platform has none."""
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)


def send_close_event(app):
    QApplication.sendEvent(app.window.windowHandle(), QCloseEvent())


def click_message_box_button(app, text):
    app.click_widget(
        next(
            button for button in app.wait_for_dialog(QMessageBox).buttons() if text in button.text()
        )
    )


def has_quit(app):
    return app.window.session.cancel_event.is_set()


def test_unread_alerts_are_summarized_counted_opened_and_cleared(raise_alert, open_app):
    first_alert_id = raise_alert("<b>fare</b>: 5")
    raise_alert("fare: 6")
    app = open_app()
    app.wait_until(lambda: app.notices == ["2 new alerts: Ferry: fare: 6 · Ferry: <b>fare</b>: 5"])
    assert app.window.notifier.button.text() == "2"
    app.trigger_action("show_alerts")
    panel = app.workspace.dock.panels["show_alerts"]
    app.wait_until(lambda: len(panel.cards) == 2)
    app.click_widget(panel.cards[first_alert_id].open_button)
    app.wait_for_text("Ferry fares")
    app.wait_until(lambda: app.window.notifier.button.text() == "1")
    app.click_widget(panel.clear_button)
    app.wait_until(panel.empty_state.isVisible)
    app.trigger_action("undo")
    app.wait_until(lambda: len(panel.cards) == 2)


def test_delivery_dialog_tests_and_saves_mail_and_webhook(
    app, webhook_receiver, create_mail_server, raise_alert
):
    mail_server = create_mail_server()
    app.trigger_action("set_delivery")
    dialog = app.wait_for_dialog()
    app.wait_until(dialog.mail.isEnabled)
    dialog.mail.setChecked(True)
    dialog.webhook.setChecked(True)
    app.type_text(dialog.host, "127.0.0.1")
    app.type_text(dialog.port, str(mail_server.port))
    app.type_text(dialog.webhook_url, webhook_receiver.address)
    app.click_widget(dialog.ok_button)
    app.wait_until(lambda: "not a mail address" in dialog.error_label.text())
    app.type_text(dialog.recipient, "me@example.org")
    app.click_widget(dialog.test_mail_button)
    app.click_widget(dialog.test_webhook_button)
    app.wait_until(lambda: "taken" in dialog.mail_result.text() and webhook_receiver.posts)
    app.submit_dialog(dialog)
    raise_alert("fare: 5", channels=AlertChannel)
    app.wait_until(lambda: len(mail_server.messages) == len(webhook_receiver.posts) == 2)


def test_close_prompts_for_tray_once_and_quit_always_exits(scheduled_watch, system_tray, open_app):
    app = open_app()
    app.wait_until(lambda: app.window.tray.has_active_watches)
    send_close_event(app)
    click_message_box_button(app, "Stay")
    assert (app.window.isHidden(), has_quit(app)) == (True, False)
    app.window.tray.restore_window()
    app.wait_until(app.window.isVisible)
    send_close_event(app)
    assert (app.window.isHidden(), has_quit(app)) == (True, False)
    app.trigger_action("quit")
    assert has_quit(app)


def test_quit_on_close_is_persisted_and_editable_in_settings(
    scheduled_watch, system_tray, open_app
):
    app = open_app()
    app.wait_until(lambda: app.window.tray.has_active_watches)
    send_close_event(app)
    click_message_box_button(app, "Quit")
    assert has_quit(app)
    app = open_app()
    app.trigger_action("settings")
    dialog = app.wait_for_dialog()
    assert not dialog.stays_in_tray.isChecked()
    dialog.stays_in_tray.setChecked(True)
    app.submit_dialog(dialog)
    app.wait_until(lambda: app.window.tray.has_active_watches)
    send_close_event(app)
    assert (app.window.isHidden(), has_quit(app)) == (True, False)


def test_close_quits_without_system_tray(scheduled_watch, open_app):
    app = open_app()
    app.wait_until(lambda: app.window.tray.has_active_watches)
    send_close_event(app)
    assert has_quit(app)


def test_close_quits_without_watches(system_tray, app):
    send_close_event(app)
    assert has_quit(app)


def test_start_in_tray_opens_space_with_hidden_window(
    system_tray, space_directory, qtbot, create_driver
):
    window = MainWindow(space_directory)
    window.start_hidden()
    qtbot.waitUntil(lambda: window.tray is not None, timeout=20_000)
    assert (window.isVisible(), window.tray.icon.isVisible()) == (False, True)
    create_driver(window)
