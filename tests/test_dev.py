import ast
import io
import os
import sys
from pathlib import Path

import pytest

import dev

INTERPRETER = sys.executable

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks libraries")


class FakeSubprocess:
    """Replaces `subprocess.call`. A command fails if it contains a string in `failing`."""

    def __init__(self):
        self.commands = []
        self.failing = ()

    def __call__(self, command, **_options):
        command_line = " ".join([Path(command[0]).stem, *map(str, command[1:])])
        self.commands.append(command_line)
        return int(any(substring in command_line for substring in self.failing))

    def find_commands(self, substring):
        return [command_line for command_line in self.commands if substring in command_line]


@pytest.fixture
def fake_subprocess(monkeypatch, tmp_path):
    monkeypatch.setattr(dev, "ROOT", tmp_path)
    monkeypatch.setattr(dev, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(dev, "PYTHON", tmp_path / ".venv/python")
    dev.VENV.mkdir()
    dev.PYTHON.touch()
    (dev.VENV / "pyvenv.cfg").write_text(f"version = {dev.PYTHON_VERSION}.0")
    (tmp_path / "pyproject.toml").write_text("first")
    fake = FakeSubprocess()
    monkeypatch.setattr(dev.subprocess, "call", fake)
    return fake


@pytest.fixture
def ubuntu_without_libraries(monkeypatch, fake_subprocess):
    monkeypatch.setattr(dev, "LIBRARIES", {"libabsent.so.2": "libabsent2"})
    monkeypatch.setattr(dev, "FONT_DIRECTORIES", ())
    monkeypatch.setattr(dev.shutil, "which", lambda name: name)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    fake_subprocess.failing = ["show fonts-dejavu-coret64"]


def test_install_reruns_only_when_pyproject_changes(fake_subprocess):
    dev.ensure_venv()
    dev.ensure_venv()
    assert len(fake_subprocess.find_commands("pip install")) == 1
    (dev.ROOT / "pyproject.toml").write_text("second")
    dev.ensure_venv()
    assert len(fake_subprocess.find_commands("pip install")) == 2
    assert not fake_subprocess.find_commands("-m venv")


def test_failed_install_is_retried(fake_subprocess):
    fake_subprocess.failing = ["pip install"]
    with pytest.raises(SystemExit, match="try it again"):
        dev.ensure_venv()
    fake_subprocess.failing = []
    dev.ensure_venv()
    assert len(fake_subprocess.find_commands("pip install")) == 2


@pytest.fixture
def add_program(monkeypatch, tmp_path):
    """Start dev.py as another Python on an empty PATH. Return a function that adds scripts."""
    if os.name != "posix":
        pytest.skip("The programs are shell scripts.")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    monkeypatch.setattr(dev, "CONDA_PREFIX", tmp_path / ".python")

    def add(name, script):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    monkeypatch.setattr(sys, "executable", str(add("bin/python3", "exit 1")))
    return add


def test_missing_ensurepip_error_names_venv_package(fake_subprocess, add_program):
    dev.PYTHON.unlink()
    add_program("bin/python", 'case "$2" in *ensurepip*) exit 1;; *) echo "$0";; esac')
    with pytest.raises(SystemExit, match=r"install python3\.\d+-venv"):
        dev.ensure_venv()


def test_missing_python_is_explained_in_one_line_and_venv_is_kept(fake_subprocess, add_program):
    (dev.VENV / "pyvenv.cfg").write_text("version = 3.11.2")
    with pytest.raises(SystemExit, match=rf"\APython {dev.PYTHON_VERSION} is needed: .*uv.*\Z"):
        dev.ensure_venv()
    assert not fake_subprocess.commands


@pytest.mark.parametrize(
    "name", ["bin/python{}", "bin/python", "pyenv/versions/{}.1/bin/python", ".python/bin/python"]
)
def test_python_is_found_behind_a_failing_shim(add_program, name):
    add_program(name.format(dev.PYTHON_VERSION), f'exec "{INTERPRETER}" "$@"')
    assert dev.find_or_install_python() == sys._base_executable


def test_python_of_another_version_is_not_used(add_program, monkeypatch):
    monkeypatch.setattr(dev, "PYTHON_VERSION", "3.99")
    add_program("bin/python3.99", f'exec "{INTERPRETER}" "$@"')
    assert list(dev.find_pythons()) == []


def test_python_is_installed_by_conda_after_uv_fails(add_program):
    python = add_program("download/bin/python", f'exec "{INTERPRETER}" "$@"')
    add_program("bin/uv", "exit 1")
    add_program("bin/conda", f'/bin/mv "{python.parent.parent}" "$8"')
    assert dev.find_or_install_python() == sys._base_executable


@pytest.mark.parametrize("config", ["version = 3.11.2", "version_info = 3.15.1", ""])
def test_venv_of_another_version_is_rebuilt(fake_subprocess, config):
    dev.ensure_venv()
    (dev.VENV / "pyvenv.cfg").write_text(config)
    dev.ensure_venv()
    assert len(fake_subprocess.find_commands("-m venv --clear")) == 1
    assert len(fake_subprocess.find_commands("pip install")) == 2


def test_dev_script_has_python_36_syntax():
    tree = ast.parse(Path(dev.__file__).read_bytes(), feature_version=(3, 6))
    assert "__future__" not in ast.dump(tree)


@linux_only
@pytest.mark.parametrize(
    ("user_input", "is_tty", "should_install"),
    [("y\n", True, True), ("\n", True, False), ("y\n", False, False)],
)
def test_sudo_requires_interactive_confirmation(
    ubuntu_without_libraries,
    fake_subprocess,
    monkeypatch,
    capsys,
    user_input,
    is_tty,
    should_install,
):
    monkeypatch.setattr(sys, "stdin", io.StringIO(user_input))
    sys.stdin.isatty = lambda: is_tty
    dev.install_system_dependencies()
    assert bool(fake_subprocess.find_commands("sudo")) == should_install
    command = fake_subprocess.commands[-1] if should_install else capsys.readouterr().err.strip()
    assert command.endswith("libabsent2t64 fonts-dejavu-core")


@linux_only
def test_missing_libraries_are_listed_without_apt(
    ubuntu_without_libraries, fake_subprocess, monkeypatch, capsys
):
    monkeypatch.setattr(dev.shutil, "which", lambda _name: None)
    dev.install_system_dependencies()
    assert "libabsent.so.2, a font" in capsys.readouterr().err
    assert not fake_subprocess.commands


@pytest.mark.parametrize("failing", [[], ["mypy"], ["pytest"]])
def test_all_checks_run_before_pytest_and_any_failure_sets_exit_code(fake_subprocess, failing):
    fake_subprocess.failing = failing
    assert dev.run_tests([]) == len(failing)
    assert fake_subprocess.commands == [*dev.CHECKS, " ".join(["pytest", *dev.PARALLEL_OPTIONS])]


def test_arguments_run_only_pytest(fake_subprocess):
    dev.run_tests(["-k", "warc"])
    assert fake_subprocess.commands == ["pytest -k warc"]
