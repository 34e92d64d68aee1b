"""Compiling the kernel, at installation. Run this file after a change to the C source.

The build hook runs this file before streamer is installed, so it imports only the standard library.
"""

import hashlib
import os
import platform
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

FOLDER = Path(__file__).parent
FLAGS = ["-O3", "-std=gnu11", "-shared", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off"]
if sys.platform == "darwin":  # Python's functions are found in the running process.
    FLAGS += ["-undefined", "dynamic_lookup"]


def library_path() -> Path:
    """Named after the source, so that a library built from other source is never loaded."""
    source = b"".join(path.read_bytes() for path in sorted(FOLDER.glob("*.[ch]")))
    digest = hashlib.blake2s(source, digest_size=4).hexdigest()
    return FOLDER / f"kernel-{sys.platform}-{platform.machine()}-{digest}.so"


def build() -> Path:
    """The library, compiled first if it is missing. Raises OSError with each compiler's fault."""
    library = library_path()
    if library.exists():
        return library
    compilers = [shlex.split(os.environ.get("CC") or "cc")]
    if find_spec("ziglang"):  # By default Zig builds for this very processor.
        compilers.append([sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline"])
    # Several processes may build at once. Each renames a whole file into place.
    partial, faults = library.with_suffix(f".{os.getpid()}.tmp"), []
    for compiler in compilers:
        command = [*compiler, *FLAGS, str(FOLDER / "kernel.c"), "-o", str(partial), "-lm"]
        try:
            subprocess.run(command, check=True, capture_output=True, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            faults.append(str(getattr(error, "stderr", error)).strip())
            continue
        for outdated in set(FOLDER.glob("kernel-*.so")) - {library}:
            outdated.unlink(missing_ok=True)
        return partial.replace(library)
    raise OSError("; ".join(faults))


if __name__ == "__main__":
    build()
