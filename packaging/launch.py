"""The entry point of every bundled process: GUI, command, worker or headless browser."""

import multiprocessing
import os
import sys

# The interpreter arguments with which the application starts the headless browser.
_HEADLESS_BROWSER_ARGUMENTS = ["-P", "-m", "pws_desktop.webengine.headless_process"]


def restore_environment() -> None:
    """Remove the bundle's library paths, so that external programs do not inherit them."""
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
        # Make our own child processes set the library paths again.
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


if __name__ == "__main__":
    restore_environment()
    multiprocessing.freeze_support()
    if sys.argv[1:4] == _HEADLESS_BROWSER_ARGUMENTS:
        from pws_desktop.webengine import headless_process

        del sys.argv[1:4]
        headless_process.main()
    else:
        from pws_desktop.cli.main import main

        try:
            sys.exit(main())
        except Exception as error:
            # Exit here: PyInstaller would print its own report, which can include the exception
            # message.
            sys.excepthook(type(error), error, error.__traceback__)
            sys.exit(1)
