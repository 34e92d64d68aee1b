"""What the benchmarks start from: the corpora, and state learned once through the commands."""

import compileall
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from tools import corpora

STREAMER = [sys.executable, "-m", "streamer"]


@dataclass(frozen=True)
class Bench:
    data: Path
    """The folder of the corpora."""
    cache: Path
    """A folder for whatever is slow to prepare. It may hold the files of an earlier run."""
    rounds: int

    def unanswered_stories(self) -> list[dict]:
        """Reuters' training stories with a word added, or each would be scored by its label."""
        rows = corpora.rows(self.data, "reuters21578/train")
        return [row | {"text": f"{row['text']} ends"} for row in rows]

    def learned(self) -> Path:
        """A data directory with the Reuters profiles and the aviation glossary. Do not write it."""
        ready, partial = self.cache / "learned", self.cache / "learning"
        if ready.exists():
            return ready
        shutil.rmtree(partial, ignore_errors=True)
        train, short, plain, ntsb = (
            corpora.path(self.data, name)
            for name in (
                "reuters21578/train",
                "aviation/asrs_abbreviated",
                "aviation/asrs_plain",
                "aviation/ntsb",
            )
        )
        lists = ["--reference", plain, "--reference", ntsb]
        lists += ["--acronyms", self.data / "aviation" / "acronyms.txt"]
        for command in (["abbreviations", "learn", short, *lists], ["learn", train]):
            arguments = [*STREAMER, *command, "--data-dir", partial]
            subprocess.run(arguments, check=True, stdout=sys.stderr)
        return partial.rename(ready)

    def without_glossary(self) -> Path:
        """A data directory with the same profiles and nothing else."""
        ready, export = self.cache / "profiles-only", self.cache / "profiles.json"
        if not ready.exists():
            for command in (
                ["export", "-o", export, "--data-dir", self.learned()],
                ["import", export, "--data-dir", ready],
            ):
                subprocess.run([*STREAMER, "rules", *command], check=True, stdout=sys.stderr)
        return ready

    def release(self, commit: str) -> Path:
        """A folder with the source of an earlier release."""
        folder = (self.cache / f"release-{commit}").absolute()
        if not folder.exists():
            archive, checkout = folder.with_suffix(".tar"), Path(__file__).parents[3]
            subprocess.run(["git", "archive", "-o", archive, commit], cwd=checkout, check=True)
            with tarfile.open(archive) as files:
                files.extractall(folder, filter="data")
            compileall.compile_dir(folder / "streamer", quiet=1)
        return folder

    def linear_model(self) -> Path:
        """The folder of the scikit-learn peer's model of the Reuters topics."""
        from tools.benchmarks.speed import linear  # numpy must not load before `main` runs.

        folder = self.cache / "linear"
        if not (folder / "names.json").exists():
            train = corpora.rows(self.data, "reuters21578/train")
            linear.train(train, sorted({name for row in train for name in row["labels"]}), folder)
        return folder
