from tests.hindsight.fixtures import open_kb, real, server, stand_in, workers

__all__ = ["open_kb", "real", "server", "stand_in", "workers"]
