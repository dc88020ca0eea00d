from pws_desktop.core import i18n


def test_selected_language_is_persisted(open_app, qtbot, monkeypatch, tmp_path):
    monkeypatch.setattr(i18n, "_get_setting_path", lambda: tmp_path / "language")
    actions = open_app().window.action_registry.get_menu("view_menu").actions()
    system, _english, french, _german = actions[-1].menu().actions()
    qtbot.waitUntil(system.isChecked)
    assert french.text() == "Français (machine-translated)"
    french.trigger()
    qtbot.waitUntil(lambda: i18n.load_language_setting() == "fr")
    system.trigger()
    qtbot.waitUntil(lambda: i18n.load_language_setting() == "")
