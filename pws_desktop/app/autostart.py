"""Start the app in the system tray at login."""

import hashlib
import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pws_desktop import APP_NAME
from pws_desktop.core.files import translate_os_errors, write_text

_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


@dataclass(frozen=True, slots=True)
class Autostart:
    """The login item of one space. Each space directory has its own entry."""

    space_directory: Path
    user_name: str | None = None

    @property
    def command(self) -> list[str]:
        program = [sys.executable, "-P", "-m", "pws_desktop"]
        if getattr(sys, "frozen", False):
            # An AppImage is mounted at a different path on each start.
            program = [os.environ.get("APPIMAGE") or sys.executable]
        elif sys.platform == "win32":
            # python.exe would open a console.
            program[0] = str(Path(sys.executable).with_name("pythonw.exe"))
        user_arguments = [f"--reader={self.user_name}"] if self.user_name else []
        return [*program, "--space", str(self.space_directory), *user_arguments, "--tray"]

    def is_enabled(self) -> bool:
        if sys.platform == "win32":
            import winreg

            with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
                return bool(winreg.QueryValueEx(key, self._entry_name))
            return False
        return os.path.isfile(self._entry_path)  # noqa: PTH113 (Path's raises if it may not look)

    def set_enabled(self, enabled: bool) -> None:
        if sys.platform == "win32":
            import winreg

            with (
                translate_os_errors(Path(_RUN_KEY)),
                winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key,
            ):
                if enabled:
                    command_line = subprocess.list2cmdline(self.command)
                    winreg.SetValueEx(key, self._entry_name, 0, winreg.REG_SZ, command_line)
                elif self.is_enabled():
                    winreg.DeleteValue(key, self._entry_name)
            return
        with translate_os_errors(self._entry_path):
            if not enabled:
                self._entry_path.unlink(missing_ok=True)
                return
            self._entry_path.parent.mkdir(parents=True, exist_ok=True)
        if sys.platform == "darwin":
            write_text(self._entry_path, format_launch_agent(self._entry_name, self.command))
        else:
            write_text(self._entry_path, format_desktop_entry(self.command))

    @property
    def _entry_name(self) -> str:
        return "pws-" + hashlib.sha256(os.fsencode(self.space_directory.resolve())).hexdigest()[:8]

    @property
    def _entry_path(self) -> Path:
        if sys.platform == "darwin":
            return Path.home() / "Library" / "LaunchAgents" / f"{self._entry_name}.plist"
        config_directory = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return config_directory / "autostart" / f"{self._entry_name}.desktop"


def format_launch_agent(label: str, command: Sequence[str]) -> str:
    agent = {"Label": label, "ProgramArguments": list(command), "RunAtLoad": True}
    return plistlib.dumps(agent).decode()


def format_desktop_entry(command: Sequence[str]) -> str:
    # Escape twice: once as Exec arguments, then as a desktop entry string value.
    arguments = (
        re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("%", "%%") for argument in command
    )
    command_line = " ".join(f'"{argument}"' for argument in arguments)
    command_line = command_line.replace("\\", r"\\").replace("\n", r"\n").replace("\r", r"\r")
    return (
        f"[Desktop Entry]\nType=Application\nName={APP_NAME}\nExec={command_line}\nTerminal=false\n"
    )
