"""Runs the kernel's reference tests on a build with ASan and UBSan. It needs GCC on Linux."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from streamer.scoring.native.build import FLAGS, FOLDER

_SANITISERS = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_CHOSEN = "not (same_messages and not 0) and not index_for_learning and not without_its_library"
# pytest must not capture the descriptors, or a sanitiser's report would be lost with the process.
_TEST = f"""
import sys, pytest
from streamer.scoring.native import library
library.library_path = lambda: sys.argv[1]
sys.exit(pytest.main(["-q", "--capture=sys", "tests/scoring/test_kernels.py", "-k", {_CHOSEN!r}]))
"""


def main() -> int:
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    # Python keeps memory until exit, and its own allocator would hide the ends of its objects.
    options = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder) / "kernel.so", FOLDER / "kernel.c"
        subprocess.run(["gcc", *FLAGS, *_SANITISERS, source, "-o", library, "-lm"], check=True)
        return subprocess.call([sys.executable, "-c", _TEST, library], env=os.environ | options)


if __name__ == "__main__":
    sys.exit(main())
