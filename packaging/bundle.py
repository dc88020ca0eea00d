"""Build the self-contained app into dist/. Run it as `python3 dev.py bundle`."""

import argparse
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from dev import FONT_PACKAGE, LIBRARIES, ROOT
from pws_desktop import APP_NAME, __version__

PACKAGE = "pws-desktop"
BUILD, DIST = ROOT / "build", ROOT / "dist"
DESKTOP_ENTRY = ROOT / "packaging" / f"{PACKAGE}.desktop"
LOGO = ROOT / "resources" / "logo.svg"
# These contain 35 MB of debug symbols. Other libraries are not stripped, which can break those that
# wheels have patched.
_STRIP_PATTERNS = ("libpython*", "python3*/lib-dynload/*.so")


def draw_icon(path: Path, size: int) -> None:
    reader = QImageReader(str(LOGO))
    reader.setScaledSize(QSize(size, size))
    path.parent.mkdir(parents=True, exist_ok=True)
    if not reader.read().save(str(path)):
        sys.exit(f"Could not draw {path}: {reader.errorString()}")


def build_bundle() -> Path:
    draw_icon(BUILD / "icon.png", 1024)
    path_arguments = ("--workpath", BUILD, "--distpath", DIST, ROOT / "packaging" / "pws.spec")
    _run_command(
        sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", *path_arguments
    )
    directory = DIST / "pws"
    shutil.copy(ROOT / "LICENSE", directory)
    if sys.platform == "linux":
        _run_command(
            "strip",
            *(
                path
                for pattern in _STRIP_PATTERNS
                for path in (directory / "_internal").glob(pattern)
            ),
        )
        (directory / PACKAGE).symlink_to("pws")
        shutil.copy(DESKTOP_ENTRY, directory)
        shutil.copy(LOGO, directory / f"{PACKAGE}.svg")
    with TemporaryDirectory() as space_directory:
        _run_command(directory / "pws", "--space", space_directory, "pages")
        _run_command(directory / "pws", "--space", space_directory, "check")
    return directory


def make_archive(directory: Path) -> Path:
    def reset_ownership(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mode = _normalize_mode(member.mode)
        return member

    path = directory.with_name(f"{PACKAGE}-{__version__}-linux-{platform.machine()}.tar.gz")
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(directory, PACKAGE, filter=reset_ownership)
    return path


def make_deb(directory: Path) -> Path:
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    path = directory.with_name(f"{PACKAGE}_{__version__}_{architecture}.deb")
    with TemporaryDirectory(dir=directory.parent) as staging_directory:
        root = Path(staging_directory)
        _populate_package_root(root, directory)
        fields = {
            "Package": PACKAGE,
            "Version": __version__,
            "Architecture": architecture,
            "Maintainer": f"The {APP_NAME} contributors",
            "Installed-Size": _compute_size(root) // 1024,
            "Depends": ", ".join(list_dependencies()),
            "Recommends": "xdg-utils",
            "Section": "web",
            "Priority": "optional",
            "Description": "your own part of the web, kept offline and searchable\n"
            f" {APP_NAME} finds pages on your topics, keeps them fresh and watches sites.",
        }
        (root / "DEBIAN").mkdir()
        control = "".join(f"{name}: {value}\n" for name, value in fields.items())
        (root / "DEBIAN" / "control").write_text(control, encoding="utf-8")
        for entry in (root, *root.rglob("*")):
            if not entry.is_symlink():
                entry.chmod(_normalize_mode(entry.stat().st_mode))
        _run_command("dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", root, path)
    return path


def list_dependencies() -> list[str]:
    return [
        # The bundled Python is linked against the build system's libc.
        f"libc6 (>= {platform.libc_ver()[1]})",
        # Debian 13 and Ubuntu 24.04 added a t64 suffix to some packages, and the old name can
        # resolve to a substitute.
        *(f"{package}t64 | {package}" for package in LIBRARIES.values()),
        FONT_PACKAGE,
        "ca-certificates",
    ]


def _populate_package_root(root: Path, directory: Path) -> None:
    install_directory = Path("opt", PACKAGE)
    shutil.copytree(directory, root / install_directory, symlinks=True)
    (root / "usr/bin").mkdir(parents=True)
    for name in ("pws", PACKAGE):
        (root / "usr/bin" / name).symlink_to("/" / install_directory / "pws")
    shared_files = {
        f"applications/{DESKTOP_ENTRY.name}": DESKTOP_ENTRY,
        f"icons/hicolor/scalable/apps/{PACKAGE}.svg": LOGO,
        f"doc/{PACKAGE}/copyright": ROOT / "LICENSE",
    }
    for name, source in shared_files.items():
        (target := root / "usr/share" / name).parent.mkdir(parents=True)
        shutil.copy(source, target)
    draw_icon(root / f"usr/share/icons/hicolor/256x256/apps/{PACKAGE}.png", 256)


def _normalize_mode(mode: int) -> int:
    """Return a world-readable, owner-writable mode, regardless of the builder's umask."""
    return 0o755 if mode & 0o100 else 0o644


def _compute_size(path: Path) -> int:
    return sum(entry.lstat().st_size for entry in (path, *path.rglob("*")))


def _run_command(*command: str | Path) -> None:
    if subprocess.call(command):
        sys.exit(f"This failed: {' '.join(map(str, command[:3]))}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="dev.py bundle", description=__doc__)
    parser.add_argument("--folder-only", action="store_true", help="make no archive and no .deb")
    should_package = not parser.parse_args().folder_only
    if sys.platform == "linux" and not (shutil.which("objdump") and shutil.which("strip")):
        sys.exit("Building needs objdump and strip. Install your system's binutils package.")
    artifacts = [directory := build_bundle()]
    if sys.platform == "linux" and should_package:
        artifacts.append(make_archive(directory))
        if shutil.which("dpkg-deb"):
            artifacts.append(make_deb(directory))
        else:
            print("No .deb was made, because dpkg-deb is missing.", file=sys.stderr)
    for path in artifacts:
        print(f"{_compute_size(path) / 1e6:4.0f} MB  {path}")


if __name__ == "__main__":
    main()
