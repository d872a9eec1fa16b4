#!/usr/bin/env python3
"""Measures memory through a mudpuppy binary, in scratch homes. It downloads the embedding model once.

    python3 benches/memory.py target/release/mudpuppy speed
    python3 benches/memory.py target/release/mudpuppy held FILE...   # one sample on each line
    python3 benches/memory.py target/release/mudpuppy recall FILE

The recall file is JSON: [{"facts": [{"text", "turns"}], "questions": [{"question", "turns"}]}].
"""
import itertools, json, os, random, statistics, sys

from harness import Agent, Console, Home, report, timed

SYLLABLES = "ba den ko lim mar nu pel ri sto tan vel wor".split()
COMMON = "garden kitchen office invoice printer bicycle meeting holiday recipe server budget ladder".split()


def sentences(seed):
    """Each has two words that one in six entries shares, and three that are rare."""
    chance = random.Random(seed)
    rare = lambda: "".join(chance.choices(SYLLABLES, k=3))
    while True:
        yield f"{rare().title()} kept the {chance.choice(COMMON)} near the {rare()} {chance.choice(COMMON)} at {rare()}"


def import_facts(home, count, seed):
    path = home.folder.name + "/facts.jsonl"
    with open(path, "w") as file:
        file.writelines(json.dumps({"content": text}) + "\n" for text in itertools.islice(sentences(seed), count))
    print(f"Import of {count:,}: {timed(lambda: home.run('memory', 'import', path)) / 1e3:.1f} s")


def speed(binary):
    home = Home(binary)
    import_facts(home, 10_000, 1)
    print(f"Embedding them: {timed(lambda: home.run('memory', 'model', 'pull')) / 1e3:.1f} s")
    queries = [" ".join(text.split()[3:8]) for text in itertools.islice(sentences(2), 200)]
    with Agent(home) as agent:
        report("First hybrid search, which loads the model", [timed(lambda: agent.call("memory_search", query="garden"))])
        for mode in ["hybrid", "keyword"]:
            millis = [timed(lambda: agent.call("memory_search", query=query, mode=mode)) for query in queries]
            report(f"{mode.title()} search in 10,000", millis, f"{agent.status_mb():.0f} MB")
        report("Keyword search for a rare word", [timed(lambda: agent.call("memory_search", query=query.split()[3], mode="keyword")) for query in queries])
        report("Add", [timed(lambda: agent.call("memory_add", content=text)) for text in itertools.islice(sentences(3), 200)])
        report("A call that only writes its audit line", [timed(lambda: agent.call("config_get", path="version")) for _ in range(200)])

    home.run("config", "set", "memory.embeddingProvider", "none")
    import_facts(home, 90_000, 4)
    with Console(home) as console:
        report("Opening the panel on 100,000", [console.press(b"2")])
        report("Key to frame, moving", [console.press(b"j") for _ in range(100)])
        report("Key to frame, paging", [console.press(b"\x04") for _ in range(100)])
        console.press(b"/")
        report("Key to frame, typing a search", [console.press(bytes([key])) for key in b"kitchen baden"], f"{console.status_mb():.0f} MB")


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
    parts = {part.__name__: part for part in [speed, held, recall]}
    if len(sys.argv) < 3 or sys.argv[2] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[2]](os.path.abspath(sys.argv[1]), *sys.argv[3:])
