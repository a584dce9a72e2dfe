"""The system's Chromium. Run as a module, this installs Playwright's own if there is none."""

import shutil
import subprocess
import sys


def system_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


if __name__ == "__main__" and not system_chromium():
    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
