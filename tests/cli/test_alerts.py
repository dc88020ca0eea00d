import plistlib
import sys
from pathlib import Path

import pytest

from pws_desktop.app.autostart import Autostart, format_desktop_entry, format_launch_agent
from pws_desktop.models.alerts import AlertChannel


def test_alerts_are_listed_read_cleared_and_restored(pws, raise_alert):
    alert_id = raise_alert("fare: \x1b[31m5", channels=[AlertChannel.MAIL])
    output = pws("alert", "list").stdout
    assert "Mail: waiting" in output
    assert "\x1b" not in output
    pws("alert", "read")
    assert pws.run_json("alert", "list", "--unread") == []
    assert f"pws alert restore {alert_id}" in pws("alert", "clear").stderr
    assert pws.run_json("alert", "list") == []
    pws("alert", "restore", alert_id)
    assert [alert["watch"] for alert in pws.run_json("alert", "list")] == ["Ferry"]


def test_without_keyring_loopback_webhook_persists_and_remote_needs_env_var(
    pws, webhook_receiver, monkeypatch
):
    assert pws.run_json("webhook", "set", "-", stdin=webhook_receiver.address) == [
        {"origin": webhook_receiver.origin}
    ]
    result = pws("webhook", "set", "https://example.org/s3cret")
    assert (result.exit_code, "PWS_WEBHOOK" in result.stderr) == (1, True)
    assert pws("webhook", "test").exit_code == 0
    pws("webhook", "forget")
    assert "no webhook is set" in pws("webhook", "test").stderr
    monkeypatch.setenv("PWS_WEBHOOK", webhook_receiver.address.replace("//", "//me:word@"))
    assert pws("webhook", "test").exit_code == 0
    assert [headers["Authorization"] for headers, _payload in webhook_receiver.posts] == [
        None,
        "Basic bWU6d29yZA==",
    ]


def test_mail_settings_are_saved_tested_used_and_deleted(pws, create_mail_server, raise_alert):
    mail_server = create_mail_server()
    assert "not a mail address" in pws("mail", "set", "127.0.0.1", "--to", "me").stderr
    pws.run_json("mail", "set", "127.0.0.1", "--port", mail_server.port, "--to", "me@example.org")
    raise_alert("fare: 5", channels=[AlertChannel.MAIL])
    assert (pws("mail", "test").exit_code, pws("alert", "retry").exit_code) == (0, 0)
    assert len(mail_server.messages) == 2
    pws("mail", "forget")
    assert pws.run_json("mail", "show") == []


@pytest.mark.skipif(sys.platform != "linux", reason="it would change the real login items")
def test_autostart_is_disabled_by_default_and_toggles(pws, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert pws.run_json("autostart") == [{"autostart": False}]
    assert pws.run_json("autostart", "on") == [{"autostart": True}]
    [entry] = (tmp_path / "autostart").iterdir()
    assert f'"--space" "{pws.directory}" "--tray"' in entry.read_text()
    assert pws.run_json("autostart", "off") == [{"autostart": False}]
    assert not entry.exists()


def test_autostart_entry_quotes_command(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setenv("APPIMAGE", "/my apps/pws")
    command = Autostart(Path('100% "$x" <&>')).command
    expected_line = r'Exec="/my apps/pws" "--space" "100%% \\"\\$x\\" <&>" "--tray"'
    assert expected_line in format_desktop_entry(command).splitlines()
    assert (
        plistlib.loads(format_launch_agent("pws", command).encode())["ProgramArguments"] == command
    )
