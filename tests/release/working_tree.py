"""The working tree as an `Installation`, but in the test's process, where it is imported once."""

from contextlib import chdir, contextmanager

from streamer.settings import load_settings
from tests.fixtures.command_line import run_command
from tests.release.installation import WORKING_TREE, Api, Installation, learner_answers, wait_for
from tests.web.running_app import running_app


class WorkingTree(Installation):
    def __init__(self, folder, settings=None):
        on_kafka = settings and "brokers" in settings
        place = {} if on_kafka else {"data_dir": str(folder / "streamer-data")}
        super().__init__(WORKING_TREE, folder, place | (settings or {}))

    def run(self, *words):
        with chdir(self.folder):
            result = run_command(*words, "--config", "streamer.toml")
        assert result.exit_code == 0, result.output
        return result.stdout

    @contextmanager
    def daemon(self):
        with running_app(load_settings(self.folder / "streamer.toml")) as app:
            wait_for(lambda: learner_answers(app.http))
            yield Api(app.http)
