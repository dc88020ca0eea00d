"""PyInstaller's recipe, which bundle.py runs. The Windows and macOS branches have not been run."""

import re
import sys
from importlib import metadata
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules

ROOT = Path(SPECPATH).parent
sys.path.insert(0, str(ROOT))

from pws_desktop import APP_NAME, __version__

# PyInstaller turns it into each system's own format.
ICON = str(ROOT / "build" / "icon.png")
CATALOGUES = sorted(ROOT.glob("translations/*/LC_MESSAGES/pws.mo"))
LANGUAGES = "|".join(["en", *(path.parts[-3].partition("_")[0] for path in CATALOGUES)])

# These import from compiled code or by name, where PyInstaller cannot see it.
OPAQUE = ["ada_url", "msgspec", "rapidfuzz", "selectolax", "uvicorn"]
UNUSED_MODULES = [
    # The cluster extra, and the development tools that libraries import if they can.
    *("dask", "distributed", "tornado", "cloudpickle"),
    *("_pytest", "bs4", "hypothesis", "mypy", "pkg_resources", "pytest", "setuptools"),
    *("curses", "readline", "tkinter", "PIL._avif", "PIL.ImageTk", "PIL.ImageQt"),
    # The hub falls back on plain HTTP.
    "hf_xet",
    # The web view needs these libraries, but not their bindings.
    *(f"PySide6.Qt{name}" for name in ("OpenGL", "Positioning", "Qml", "Quick", "QuickWidgets")),
]
UNUSED_FILES = re.compile(
    "|".join(
        [
            r"PySide6/(Qt/)?qml/",
            r"/plugins/(designer|egldeviceintegrations|generic|position|printsupport|qmltooling)/",
            r"/plugins/platforms/libq(eglfs|linuxfb|minimal|vkkhrdisplay|vnc)",
            r"(?i:virtualkeyboard)|Qt6EglF|libqgtk3|qtwebengine_devtools",
            rf"/qtwebengine_locales/(?!({LANGUAGES})\b)",
            rf"PySide6/(Qt/)?translations/(?!qtbase_({LANGUAGES})\b)[^/]*\.qm$",
            # The checksums of libraries that are left to the system.
            r"^lib\w+\.chk$",
            # Its Python module has its own copy.
            r"libonnxruntime\.",
        ]
    )
)
# Python's own modules need these, and their names differ between distributions. The rest come from
# the user's system, because they must match its drivers and fonts.
CARRIED_LIBRARIES = [
    f"lib{name}.so*" for name in ("bz2", "crypto", "ffi", "lzma", "mpdec", "sqlite3", "ssl")
]
# An interpreter from conda or uv may bring newer versions than the system's, which Qt also links.
INTERPRETER_LIBRARIES = [*CARRIED_LIBRARIES, "libexpat.so*", "libz.so*", "libzstd.so*"]


def prefer_interpreter_libraries(binaries):
    """Yield `binaries`, with the interpreter's own version of a library if it has one."""
    for name, source, kind in binaries:
        path = Path(sys.base_prefix, "lib", name)
        is_own = path.is_file() and any(map(path.match, INTERPRETER_LIBRARIES))
        yield (name, str(path), "BINARY") if is_own else (name, source, kind)


def used(files):
    """Leave out the unused files, and the links to them."""
    return [
        (name, source, kind)
        for name, source, kind in files
        if not UNUSED_FILES.search(Path(source if kind == "SYMLINK" else name).as_posix())
    ]


def licences(modules):
    """The notices of the libraries that are carried, which their licences ask for."""
    owners = metadata.packages_distributions()
    names = {owner for name, *_ in modules for owner in owners.get(re.split(r"[./\\]", name)[0], ())}
    return [
        (str(Path("licences", name, *file.parts[1:])), str(file.locate()), "DATA")
        for name in sorted(names)
        for file in metadata.files(name) or ()
        if re.search(r"(?i)licen[cs]e|copying|notice|dist-info/METADATA", file.as_posix())
        and file.suffix not in (".py", ".pyc")
    ]


analysis = Analysis(
    [str(ROOT / "packaging" / "launch.py")],
    pathex=[str(ROOT)],
    datas=[
        *((str(ROOT / name), name) for name in ("resources", "ui")),
        *((str(path), str(path.parent.relative_to(ROOT))) for path in CATALOGUES),
    ],
    hiddenimports=[
        "_cffi_backend",
        *(
            name
            for package in OPAQUE
            for name in collect_submodules(package, lambda name: not re.search("beam|cli", name))
        ),
    ],
    excludes=UNUSED_MODULES,
)
if sys.platform == "linux":
    analysis.binaries = list(prefer_interpreter_libraries(analysis.binaries))
    analysis.exclude_system_libraries(CARRIED_LIBRARIES)

code = PYZ(analysis.pure)
# On Windows and macOS a program either has a console or has none, so there are two.
consoles = {"pws": True} if sys.platform == "linux" else {"pws-desktop": False, "pws": True}
programs = [
    EXE(
        code,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=has_console,
        icon=None if sys.platform == "linux" else ICON,
        upx=False,
    )
    for name, has_console in consoles.items()
]
files = used(analysis.binaries + analysis.datas) + licences(analysis.pure + analysis.binaries)
folder = COLLECT(*programs, files, name="pws", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{APP_NAME}.app",
        icon=ICON,
        version=__version__,
        bundle_identifier="pws-desktop",
        info_plist={"CFBundleExecutable": "pws-desktop", "LSBackgroundOnly": False},
    )
