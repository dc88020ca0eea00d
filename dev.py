"""Set up a checkout, then run, test, translate or bundle it.

python3 dev.py run [pws arguments]
python3 dev.py test [pytest arguments]    with no arguments, the linters run first
python3 dev.py translations               extract the texts and compile the catalogues
python3 dev.py bundle [--folder-only]     build the self-contained app into dist/
"""

# Any Python 3 may start this file, so its syntax stays that of 3.6, with quoted annotations.
import ctypes
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
# Where micromamba or conda installs that version, if the system has none.
CONDA_PREFIX = ROOT / ".python"
# Prints the real interpreter behind a shim, launcher or virtual environment. Some libraries have
# no wheels for PyPy or for free-threaded builds.
INTERPRETER_PROBE = """
import os, sys, sysconfig
assert "%d.%d" % sys.version_info[:2] == sys.argv[1] and sys.implementation.name == "cpython"
assert not sysconfig.get_config_var("Py_GIL_DISABLED")
sys.stdout.buffer.write(os.fsencode(sys._base_executable))
"""
# Each worker may start a Chromium process, so the worker count is capped to limit memory use.
PARALLEL_OPTIONS = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
CHECKS = ("ruff check .", "ruff format --check .", "mypy", "lint-imports")

# Shared libraries that Qt's wheels require on Linux, mapped to their Debian packages. The .deb
# depends on these, and the other libraries are their transitive dependencies.
LIBRARIES = {
    "libasound.so.2": "libasound2",
    "libbrotlidec.so.1": "libbrotli1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libgbm.so.1": "libgbm1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libnss3.so": "libnss3",
    "libstdc++.so.6": "libstdc++6",
    "libudev.so.1": "libudev1",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libwayland-egl.so.1": "libwayland-egl1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-dri3.so.0": "libxcb-dri3-0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libXcomposite.so.1": "libxcomposite1",
    "libXdamage.so.1": "libxdamage1",
    "libXfixes.so.3": "libxfixes3",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbfile.so.1": "libxkbfile1",
    "libXrandr.so.2": "libxrandr2",
    "libXtst.so.6": "libxtst6",
    "libzstd.so.1": "libzstd1",
}
FONT_PACKAGE = "fonts-dejavu-core"
FONT_DIRECTORIES = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
)


def print_message(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def try_command(*command: "str | Path", is_quiet: bool = False) -> bool:
    """Return whether `command` exits with 0. Its output goes to stderr, so `run` can be piped."""
    output = subprocess.DEVNULL if is_quiet else 2
    return subprocess.call(list(map(str, command)), stdout=output, stderr=output) == 0


def read_output(*command: str) -> str:
    """Return the command's standard output, or "" if it fails or is not installed."""
    try:
        # In ROOT, a pyenv shim selects the version that `.python-version` names.
        output = subprocess.check_output(command, stderr=subprocess.DEVNULL, cwd=str(ROOT))
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(output).strip()


def list_python_commands() -> "Iterator[list[str]]":
    """Yield the commands that may start `PYTHON_VERSION`."""
    yield [sys.executable]
    for directory in os.get_exec_path():
        for name in (f"python{PYTHON_VERSION}", "python3", "python"):
            yield [shutil.which(name, path=directory) or ""]
    yield ["py", f"-{PYTHON_VERSION}"]
    # A shim fails if PYENV_VERSION names another version.
    pyenv_root = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for path in sorted(pyenv_root.glob(f"versions/{PYTHON_VERSION}*/bin/python")):
        yield [str(path)]
    yield [read_output("uv", "python", "find", "--system", "--no-project", PYTHON_VERSION)]
    yield [str(CONDA_PREFIX / ("python.exe" if os.name == "nt" else "bin/python"))]


def find_pythons() -> "Iterator[str]":
    for command in list_python_commands():
        path = read_output(*command, "-c", INTERPRETER_PROBE, PYTHON_VERSION) if command[0] else ""
        if path:
            yield path


def find_python_with_venv() -> "str | None":
    return next(
        (path for path in find_pythons() if read_output(path, "-c", "import ensurepip; print(1)")),
        None,
    )


def list_install_commands() -> "Iterator[list[str]]":
    yield ["uv", "python", "install", PYTHON_VERSION]
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    for tool in ("micromamba", "mamba", "conda"):
        packages = [f"python={PYTHON_VERSION}", "pip"]
        yield [tool, "create", *options, "--prefix", str(CONDA_PREFIX), *packages]


def find_or_install_python() -> str:
    """Return the path of a `PYTHON_VERSION` interpreter, and install one if there is none."""
    path = find_python_with_venv()
    for tool, *arguments in list_install_commands():
        executable = shutil.which(tool)
        if executable and not path:
            print_message(f"Installing Python {PYTHON_VERSION} with {tool}.")
            if try_command(executable, *arguments):
                path = find_python_with_venv()
    if path:
        return path
    if any(find_pythons()):
        sys.exit(
            f"Python {PYTHON_VERSION} lacks the venv module. "
            f"On Debian or Ubuntu, install python{PYTHON_VERSION}-venv."
        )
    sys.exit(
        f"Python {PYTHON_VERSION} is needed: install it from https://www.python.org/downloads/, "
        "or install uv (https://docs.astral.sh/uv/) and run this command again."
    )


def is_venv_compatible() -> bool:
    """Return whether .venv was made by `PYTHON_VERSION`, and that interpreter still exists."""
    config_path = VENV / "pyvenv.cfg"
    if not (PYTHON.exists() and config_path.exists()):
        return False
    match = re.search(rb"(?m)^version(?:_info)? *= *(\d+\.\d+)", config_path.read_bytes())
    return match is not None and match.group(1).decode() == PYTHON_VERSION


def ensure_venv() -> None:
    # An editable install also holds the checkout's path.
    expected_digest = hashlib.sha256(
        bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    ).hexdigest()
    digest_path = VENV / "installed.sha256"
    is_compatible = is_venv_compatible()
    if is_compatible and digest_path.exists() and digest_path.read_text() == expected_digest:
        return
    if not (is_compatible and try_command(PYTHON, "-m", "pip", "--version", is_quiet=True)):
        # Without --clear, venv would keep the links to another or a removed Python.
        clear = [] if is_compatible else ["--clear"]
        if not try_command(find_or_install_python(), "-m", "venv", *clear, VENV):
            sys.exit(f"Could not make {VENV}.")
    if digest_path.exists():
        digest_path.unlink()
    print_message(
        "Installing the app and its tools into .venv. The first time takes a few minutes."
    )
    pip = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    if not try_command(PYTHON, *pip, "--editable", f"{ROOT}[dev]"):
        sys.exit("The install failed. The same command will try it again.")
    digest_path.write_text(expected_digest)


def find_missing_dependencies() -> "dict[str, str]":
    missing = {}
    for library, package in LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing[library] = package
    if not any(any(Path(path).expanduser().rglob("*.[ot]t[fc]")) for path in FONT_DIRECTORIES):
        missing["a font"] = FONT_PACKAGE
    return missing


def resolve_package_name(package: str) -> str:
    """Return `package` with the t64 suffix of Ubuntu 24.04 and Debian 13, if apt has that name."""
    renamed = f"{package}t64"
    return renamed if try_command("apt-cache", "show", renamed, is_quiet=True) else package


def confirm_sudo() -> bool:
    if not (shutil.which("sudo") and sys.stdin.isatty()):
        return False
    print_message("Install them with “sudo apt-get”? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def install_system_dependencies() -> None:
    """Install missing Qt dependencies on Linux. A failure is not fatal: the CLI needs no Qt."""
    missing = find_missing_dependencies() if sys.platform == "linux" else {}
    if not missing:
        return
    print_message(f"The window needs these, which are missing: {', '.join(missing)}.")
    if not (shutil.which("apt-get") and shutil.which("dpkg")):
        print_message("Install them with your system's package manager.")
        return
    is_root = os.geteuid() == 0
    if is_root or confirm_sudo():
        apt = [*([] if is_root else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        # One unreachable source fails the update, though the others may have all that is needed.
        try_command(*apt, "update", "-qq")
        packages = map(resolve_package_name, missing.values())
        if try_command(*apt, "install", "-qq", "--no-install-recommends", *packages):
            return
    print_message(
        f"As root, run: apt-get install {' '.join(map(resolve_package_name, missing.values()))}"
    )


def run_app(arguments: "list[str]") -> int:
    command = [str(BIN / "pws"), *arguments]
    if os.name == "posix":
        os.execv(command[0], command)
    return subprocess.call(command)


def run_tests(arguments: "list[str]") -> int:
    failed_checks = []
    for check in () if arguments else CHECKS:
        print_message(f"$ {check}")
        tool, *options = check.split()
        if subprocess.call([str(BIN / tool), *options], cwd=str(ROOT)):
            failed_checks.append(check)
    if failed_checks:
        print_message(f"FAILED checks: {'; '.join(failed_checks)}")
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    options = arguments or PARALLEL_OPTIONS
    status = subprocess.call([str(BIN / "pytest"), *options], cwd=str(ROOT), env=environment)
    return status or int(bool(failed_checks))


def update_translations(arguments: "list[str]") -> int:
    return subprocess.call([str(PYTHON), str(ROOT / "translations" / "extract.py"), *arguments])


def build_bundle(arguments: "list[str]") -> int:
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    script = ROOT / "packaging" / "bundle.py"
    return subprocess.call([str(PYTHON), str(script), *arguments], env=environment)


def main(arguments: "list[str]") -> int:
    commands = {
        "run": run_app,
        "test": run_tests,
        "translations": update_translations,
        "bundle": build_bundle,
    }
    if not arguments or arguments[0] not in commands:
        print_message(__doc__)
        return 0 if arguments in (["-h"], ["--help"]) else 2
    install_system_dependencies()
    ensure_venv()
    return commands[arguments[0]](arguments[1:])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
