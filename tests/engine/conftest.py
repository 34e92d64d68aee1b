import pytest

from streamer import Settings
from streamer.engine import worker
from tests.engine.simulation import Simulation, WordTrainer


@pytest.fixture
def daemon(monkeypatch):
    monkeypatch.setattr(worker, "Trainer", WordTrainer)
    daemon = Simulation(Settings(teacher={"encoder": "none"}))
    for name in ("fire", "ice"):
        daemon.ask("create_profile", profile=name)
    for n in range(10):
        daemon.label(id=f"f{n}", text="smoke", labels=["fire"])
        daemon.label(id=f"i{n}", text="frost", labels=["ice"])
    daemon.ask("settle", batch="")
    return daemon
