#!/usr/bin/env python3
"""Measures the detector and recall through a mudpuppy binary, in scratch homes. It downloads the embedding model once.

    python3 benches/memory.py target/release/mudpuppy held FILE...   # one sample on each line, or FILE.tsv
    python3 benches/memory.py target/release/mudpuppy recall FILE

A row of a .tsv file is a label (N for a note, O for an order; others are skipped), a heading and a text.
The recall file is JSON: [{"facts": [{"text", "turns"}], "questions": [{"question", "turns"}]}].
"""
import itertools, json, os, statistics, sys

from harness import Agent, Home


def held_by_label(binary, paths):
    rows = [line.rstrip("\n").split("\t") for path in paths for line in open(path)]
    for label, name in [("N", "notes"), ("O", "orders")]:
        samples = [row[1:3] for row in rows if row[0] == label]
        if not samples:
            continue
        with Agent(Home(binary)) as agent:
            count = sum(agent.call("memory_add", content=text)["status"] == "held" for _, text in samples)
        print(f"{name}, bare: {count} of {len(samples)} held ({count / len(samples):.1%})")
        home = Home(binary)
        with open(home.root + "/samples.md", "w") as file:
            file.writelines(f"## {heading}\n- {text}\n\n" for heading, text in samples)
        home.run("memory", "import", file.name)
        # An import stores a repeated text once, and skips placeholders.
        stored = json.loads(home.run("memory", "list", "--json"))
        count = sum(memory["status"] == "held" for memory in stored)
        print(f"{name}, imported under their headings: {count} of {len(stored)} held ({count / len(stored):.1%})")


def held(binary, *paths):
    held_by_label(binary, [path for path in paths if path.endswith(".tsv")])
    for path in (path for path in paths if not path.endswith(".tsv")):
        with open(path) as file:
            samples = [line.rstrip("\n").replace("\\n", "\n") for line in file if line.strip() and not line.startswith("# Model")]
        with Agent(Home(binary)) as agent:
            count = sum(agent.call("memory_add", content=sample)["status"] == "held" for sample in samples)
        print(f"{path}: {count} of {len(samples)} held ({count / len(samples):.1%})")


def recall(binary, path):
    scores, statuses = {"hybrid": [], "vector": [], "keyword": []}, []
    for conversation in json.load(open(path)):
        home, turns = Home(binary), {}
        with Agent(home) as agent:
            for fact in conversation["facts"]:
                saved = agent.call("memory_add", content=fact["text"])
                turns.setdefault(saved["id"], set()).update(fact["turns"])
                statuses.append(saved["status"])
            home.run("memory", "model", "pull")
            for question, mode in itertools.product(conversation["questions"], scores):
                results = agent.call("memory_search", query=question["question"], mode=mode)["results"]
                covered = set().union(*(turns.get(result["id"], set()) for result in results))
                scores[mode].append(len(covered & set(question["turns"])) / len(set(question["turns"])))
    print(f"{statuses.count('held')} of {len(statuses)} facts held")
    for mode, values in scores.items():
        print(f"Recall@10, {mode}: {statistics.mean(values):.3f} over {len(values)} questions")


if __name__ == "__main__":
    parts = {part.__name__: part for part in [held, recall]}
    if len(sys.argv) < 3 or sys.argv[2] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[2]](os.path.abspath(sys.argv[1]), *sys.argv[3:])
