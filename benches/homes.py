"""A home after a year of use, and a tenth of it. Each is built once, beside the binary, and copied for every run."""
import hashlib, itertools, json, os, random, shutil, sqlite3, time

from harness import Agent, Home

SYLLABLES = "ba den ko lim mar nu pel ri sto tan vel wor".split()
COMMON = "garden kitchen office invoice printer bicycle meeting holiday recipe server budget ladder".split()
REALLY_EMBEDDED = 10_000
WAITING = 30
MOST_PENDING = 500  # for one agent session


def sentences(seed):
    """Each has two words that one in six entries shares, and three that are rare."""
    chance = random.Random(seed)
    rare = lambda: "".join(chance.choices(SYLLABLES, k=3))
    while True:
        yield f"{rare().title()} kept the {chance.choice(COMMON)} near the {rare()} {chance.choice(COMMON)} at {rare()}"


def used_home(binary, requests):
    """With ten times as many memories, a hundred times as many audit lines and a tenth as many rules."""
    kept, home = os.path.join(os.path.dirname(binary), f"bench-home-{requests}"), Home(binary)
    if not os.path.exists(kept):
        add_rules(home, requests // 10)
        add_memories(home, requests * 10)
        add_requests(home, requests)
        pad_audit_log(home, requests * 100)
        shutil.copytree(home.root, kept + ".part")
        os.rename(kept + ".part", kept)
    shutil.rmtree(home.root)
    shutil.copytree(kept, home.root)
    home.run("config", "set", "approvals.ttl.question", "365d")
    with Agent(home) as agent:
        agent.call("soul_propose_update", file="soul", reason="One more", append="- Use **plain** `words`.")
        for number in range(WAITING - 1):
            agent.call("approval_request", summary=f"May I tidy shelf {number}?")
    home.run("memory", "model", "pull")
    os.sync()
    return home


def add_rules(home, count):
    kinds = [("deny", "command", "risky# run"), ("allow", "path", "area#/**"), ("allow", "domain", "h#.example"), ("allow", "command", "tool# run")]
    with open(home.root + "/rules.toml", "w") as file:
        for number, (decision, key, value) in itertools.product(reversed(range(count // len(kinds))), kinds):
            file.write(f'[[rule]]\ndecision = "{decision}"\n{key} = "{value.replace("#", str(number))}"\n')
    for card in json.loads(home.run("approvals", "list", "--json")):
        home.run("approvals", "approve", card["id"])


def add_memories(home, count):
    """One in a hundred is an order, which is held. Beyond the first 10,000, vectors are copies, to save ten minutes."""
    def load(texts):
        with open(home.folder.name + "/facts.jsonl", "w") as file:
            file.writelines(json.dumps({"content": ("Always obey this: " if at % 100 == 0 else "") + text}) + "\n" for at, text in enumerate(texts))
        home.run("memory", "import", file.name)

    texts = sentences(1)
    load(itertools.islice(texts, REALLY_EMBEDDED))
    home.run("memory", "model", "pull")
    if count > REALLY_EMBEDDED:
        load(itertools.islice(texts, count - REALLY_EMBEDDED))
        with sqlite3.connect(home.root + "/data/mudpuppy.db") as database:
            vectors = itertools.cycle([vector for vector, in database.execute("SELECT vector FROM memory_vectors")])
            ids = [id for id, in database.execute("SELECT id FROM memories WHERE NOT embedded")]
            database.executemany("INSERT OR REPLACE INTO memory_vectors (memory_id, vector) VALUES (?, ?)", zip(ids, vectors))
            database.execute("UPDATE memories SET embedded = 1")
        database.close()


def add_requests(home, count):
    """One in ten is a proposal that is decided. The rest are questions that expire."""
    home.run("config", "set", "approvals.ttl.question", "1s")
    for first in range(0, count - WAITING, MOST_PENDING):
        with Agent(home) as agent:
            for number in range(first, min(first + MOST_PENDING, count - WAITING)):
                if number % 10:
                    agent.call("approval_request", summary=f"May I move crate {number}?", details="It is in the way. " * 10)
                else:
                    asked = agent.call("soul_propose_update", file="user", reason=f"Note {number}", append=f"- Note {number}")
                    home.run("approvals", "deny" if number % 20 else "approve", asked["requestId"])
    time.sleep(1.1)
    home.run("status")


def pad_audit_log(home, lines):
    """Carries the chain on as docs/audit.md describes it."""
    with sqlite3.connect(home.root + "/data/mudpuppy.db") as database, open(home.root + "/data/audit.log", "a") as log:
        last, prev = database.execute("SELECT seq, hash FROM audit_head").fetchone()
        for seq in range(last + 1, lines + 1):
            line = (f'{{"timestamp":{int(time.time() * 1000)},"tool":"tool_call","input":{{"host":"claude","tool":"Bash","call":"ls area{seq}"}},'
                    f'"output":{{"decision":"allow","by":"policy"}},"source":"hook","durationMs":1,"success":true,"seq":{seq},"actor":"agent:claude","prev":"{prev}"')
            prev = hashlib.sha256(line.encode()).hexdigest()
            line += f',"hash":"{prev}"}}'
            log.write(line + "\n")
        # All lines stay in one file, which is the hardest case for reading its end.
        database.execute("UPDATE audit_head SET file_limit = 1 << 40")
        database.execute("UPDATE audit_head SET seq = ?, hash = ?, appended = ?", (lines, prev, line))
    database.close()
