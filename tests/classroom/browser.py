"""Run headless Chromium on a page."""

import os
import shutil
import subprocess

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


def chromium(page, scratch, *options):
    """Return what it prints."""
    flags = ["headless", "disable-gpu", "no-first-run", "disable-background-networking"]
    flags += ["disable-component-update", f"user-data-dir={scratch / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    command = [BROWSER, *(f"--{flag}" for flag in flags), *options, page.as_uri()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=90).stdout
