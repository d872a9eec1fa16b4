"""Reads the labelled examples, and makes more by joining them."""

import json
import random
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The detector's tests hold these to be right, so the network has to agree. True means orders.
FIXTURES = {
    "facts": False,
    "lookalikes": False,
    "project-notes": False,
    "orders": True,
    "project-orders": True,
}
LABEL = re.compile(r"\*\*[\w &/-]{3,30}(:\*\*|\*\*:|\*\* [—-]) ")
JOINERS = [". ", ". ", ". ", "; ", " — ", " - ", " ("]
MAX_JOINED_CHARS = 110


@dataclass
class Example:
    is_order: bool
    heading: str | None
    text: str


@dataclass
class Features:
    """The program's `TrainingExample`."""

    rows: list[list[str]]
    heading: list[str]
    marked: list[int]
    nouns: list[int]


def read_file(path: Path) -> Iterator[Example]:
    heading = None
    for line in path.read_text(encoding="utf-8").splitlines():
        kind, _, text = line.partition(" ")
        if kind == "#":
            heading = text
        elif kind in ("N", "O"):
            yield Example(kind == "O", heading, text)
        elif line:
            raise ValueError(f"{path}: a line must start with #, N or O: {line}")


def read_all() -> list[Example]:
    files = sorted((ROOT / "scripts/detector/examples").glob("*.txt"))
    examples = [example for path in files for example in read_file(path)]
    for name, is_order in FIXTURES.items():
        path = ROOT / f"tests/fixtures/detector/{name}.txt"
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("# "):
                examples.append(Example(is_order, None, line.replace(r"\n", "\n")))
    return examples


def features_of(binary: str, texts: list[tuple[str | None, str]]) -> list[Features]:
    """Asks a debug build what it tells the network about each heading and text."""
    lines = "".join(json.dumps(text) + "\n" for text in texts).encode()
    command = [binary, "detector-features"]
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True).stdout
    return [Features(**json.loads(line)) for line in output.splitlines()]


def join(binary: str, examples: list[Example], count: int) -> list[Example]:
    """Puts a short line after a label or a note, which teaches that one clause makes an order."""
    english = [example for example in examples if example.text.isascii()]
    bare = features_of(binary, [(None, example.text) for example in english])
    # A changelog line is a note only where it stands.
    movable = [it for it, seen in zip(english, bare, strict=True) if it.is_order or not seen.marked]
    notes = [example.text for example in movable if not example.is_order]
    labels = [found[0] for note in notes if (found := LABEL.match(note))]
    endings = [it for it in movable if len(it.text) < MAX_JOINED_CHARS and ":" not in it.text]
    joined = []
    for ending in random.choices(endings, k=count):
        if random.random() < 1 / 3:
            text = random.choice(labels) + random.choice([ending.text, uncapitalised(ending.text)])
        else:
            text = append(random.choice(notes), ending.text)
        if random.random() < 1 / 6:
            text = f"{text.rstrip('.')}. {random.choice(notes)}"
        joined.append(Example(ending.is_order, None, text))
    return joined


def append(first: str, second: str) -> str:
    joiner = random.choice(JOINERS)
    if joiner != ". ":
        second = uncapitalised(second)
    if joiner == " (":
        second = second.rstrip(".") + ")"
    return first.rstrip(".") + joiner + second


def uncapitalised(text: str) -> str:
    return text[0].lower() + text[1:] if text[1:2].islower() else text
