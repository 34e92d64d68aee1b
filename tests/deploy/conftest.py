import shutil
import subprocess

import pytest


@pytest.fixture
def promtool():
    """Runs promtool, and fails with what it said."""
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("prometheus and promtool are not on PATH: install the package prometheus")

    def run(*arguments, text=None):
        done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run
