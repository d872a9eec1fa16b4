#!/usr/bin/env python3
"""Times the review of duplicates and conflicts in the console, with 10,000 memories.

cargo build --release && python3 benches/review.py target/release/mudpuppy
"""

import itertools
import json
import os
import sys

from harness import Console, Home, report, timed
from homes import sentences

MEMORIES = 10_000
PLANTED_PAIRS = 200
RUNS = 30


def home_with_pairs(binary: str) -> Home:
    texts = list(itertools.islice(sentences(1), MEMORIES - 2 * PLANTED_PAIRS))
    for number in range(PLANTED_PAIRS):
        service = texts[number].split()[0] + texts[number].split()[-1]
        texts.append(f"The {service} service listens on port {3000 + number}")
        texts.append(f"The {service} service listens on port {8000 + number}")
    home = Home(binary)
    path = home.folder.name + "/facts.jsonl"
    with open(path, "w") as file:
        file.writelines(json.dumps({"content": text}) + "\n" for text in texts)
    home.run("memory", "import", path)
    # Embedding 10,000 new memories would keep a core busy during the whole run.
    home.run("memory", "model", "pull")
    return home


def open_review(console: Console) -> float:
    """From the key until the first pair's card is drawn."""
    console.rest(0.3)
    millis: float = timed(lambda: (os.write(console.terminal, b"r"), console.wait_for(b"These")))
    console.press(b"r")
    return millis


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    used_home = home_with_pairs(os.path.abspath(sys.argv[1]))
    pairs = json.loads(used_home.run("memory", "review", "--json"))
    planted = sum("service" in pair["older"]["content"] for pair in pairs)
    with Console(used_home) as open_console:
        open_console.press(b"2")
        times = [open_review(open_console) for _ in range(RUNS)]
    report("The review opens", times, f"{len(pairs)} pairs, {planted} of them planted")
