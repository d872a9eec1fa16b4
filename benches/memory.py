#!/usr/bin/env python3
"""Measures the detector and recall through a mudpuppy binary, in scratch homes. It downloads the embedding model once.

    python3 benches/memory.py target/release/mudpuppy held FILE...   # one sample on each line
    python3 benches/memory.py target/release/mudpuppy recall FILE

The recall file is JSON: [{"facts": [{"text", "turns"}], "questions": [{"question", "turns"}]}].
"""
import itertools, json, os, statistics, sys

from harness import Agent, Home


def held(binary, *paths):
    for path in paths:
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
