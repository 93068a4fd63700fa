"""Property tests draw the same examples on every run. FUZZ=50 draws 50 times as many, afresh."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples):
    harder = int(os.environ.get("FUZZ", "0"))
    return settings(
        max_examples=examples * (harder or 1),
        derandomize=not harder,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
