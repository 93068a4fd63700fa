"""Runs several nodes in one process, as a fleet does. Each argument describes one, in JSON."""

import json
import sys

from quadsim_ros.nodes.main import run

if __name__ == "__main__":
    members = [json.loads(text) for text in sys.argv[1:]]
    del sys.argv[1:]
    sys.exit(run(members[-1]["name"], members))
