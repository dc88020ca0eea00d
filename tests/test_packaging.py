import io
import runpy
import shutil
import subprocess
import tarfile

import pytest
from babel.messages.mofile import read_mo, write_mo
from babel.messages.pofile import read_po

import dev

bundle = runpy.run_path(str(dev.ROOT / "packaging/bundle.py"))


@pytest.fixture
def bundle_directory(tmp_path):
    """Create a minimal frozen app whose files have owner-only permissions."""
    (directory := tmp_path / "pws").mkdir(mode=0o700)
    (directory / "pws").touch(mode=0o700)
    (directory / "data").touch(mode=0o600)
    return directory


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs dpkg-deb")
def test_deb_installs_command_desktop_entry_and_icon_for_all_users(bundle_directory, tmp_path):
    deb, root = bundle["make_deb"](bundle_directory), tmp_path / "root"
    subprocess.run(["dpkg-deb", "--raw-extract", deb, root], check=True)
    lines = (root / "usr/share/applications/pws-desktop.desktop").read_text().splitlines()
    entry = dict(line.split("=") for line in lines[1:])
    for command in ("pws", entry["Exec"]):
        program = root / (root / "usr/bin" / command).readlink().relative_to("/")
        assert program.stat().st_mode & 0o777 == program.parent.stat().st_mode & 0o777 == 0o755
    icon = root / f"usr/share/icons/hicolor/256x256/apps/{entry['Icon']}.png"
    assert icon.read_bytes().startswith(b"\x89PNG")
    control = (root / "DEBIAN/control").read_text()
    assert all(f" {package}," in control for package in dev.LIBRARIES.values())


def test_archive_has_one_world_readable_root_directory(bundle_directory):
    with tarfile.open(bundle["make_archive"](bundle_directory)) as archive:
        modes = {member.name: member.mode for member in archive}
    assert modes == {"pws-desktop": 0o755, "pws-desktop/pws": 0o755, "pws-desktop/data": 0o644}


def test_mo_files_match_po_files():
    """The .mo files are committed, so that no installation method has to compile them."""
    for path in dev.ROOT.glob("translations/*/LC_MESSAGES/pws.po"):
        write_mo(expected := io.BytesIO(), read_po(io.BytesIO(path.read_bytes())))
        expected.seek(0)
        with path.with_suffix(".mo").open("rb") as compiled:
            assert read_mo_messages(compiled) == read_mo_messages(expected), (
                "Run: python3 dev.py translations"
            )


def read_mo_messages(compiled):
    return [(message.id, message.string) for message in read_mo(compiled) if message.id]
