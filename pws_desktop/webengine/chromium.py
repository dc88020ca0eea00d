"""Chromium configuration that must be set before QApplication is created."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWebEngineCore import QWebEngineUrlScheme

SCHEME = "pws"

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # An idle spare renderer process takes 30 MB.
    "--disable-features=SpareRendererForSitePerProcess",
    # Without this feature, MHTML omits adopted style sheets and shadow DOM styles.
    "--enable-features=MHTML_Improvements",
    "--log-level=3",
)
_GPU_DEVICES = ("/dev/dri", "/dev/nvidiactl", "/dev/dxg")


def configure_chromium(*, safe_graphics: bool = False) -> None:
    flags = list(_FLAGS)
    if safe_graphics or _is_gpu_missing():
        flags.append("--disable-gpu")
        os.environ.setdefault("QT_QUICK_BACKEND", "software")
        os.environ.setdefault("QT_XCB_GL_INTEGRATION", "none")
    else:
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    os.environ["QTWEBENGINE_CHROMIUM_FLAGS"] = " ".join(
        [*flags, os.environ.get("QTWEBENGINE_CHROMIUM_FLAGS", "")]
    )
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        # Chromium refuses to start its sandbox as root.
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"
    scheme = QWebEngineUrlScheme(SCHEME.encode())
    scheme.setSyntax(QWebEngineUrlScheme.Syntax.Host)
    scheme.setFlags(QWebEngineUrlScheme.Flag.SecureScheme)
    QWebEngineUrlScheme.registerScheme(scheme)


def _is_gpu_missing() -> bool:
    """Return True on Linux without a GPU, where emulated OpenGL is slower and takes 70 MB."""
    return sys.platform == "linux" and not any(Path(device).exists() for device in _GPU_DEVICES)
