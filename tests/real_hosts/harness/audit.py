"""Reads the audit log of the home in the sandbox."""

import json

from .dialects import Json
from .isolation import HOME


def entries(event: str) -> list[Json]:
    """The entries for one kind of event, oldest first."""
    log = (HOME / ".mudpuppy/data/audit.log").read_text()
    whole_lines = log.splitlines()[: log.count("\n")]
    return [entry for entry in map(json.loads, whole_lines) if entry["tool"] == event]


def verdicts(call: str) -> list[str]:
    """What became of the calls with this text, each as `DECISION by STEP`."""
    outputs = [entry["output"] for entry in entries("tool_call") if call in entry["input"]["call"]]
    return [f"{output['decision']} by {output['by']}" for output in outputs]
