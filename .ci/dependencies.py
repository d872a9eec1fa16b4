#!/usr/bin/env python3
"""Fails unless every dependency has a permissive licence and comes, with a checksum, from Cargo's default registry."""
import re, subprocess, sys

ALLOWED = set("0BSD Apache-2.0 BSD-2-Clause BSD-3-Clause BSL-1.0 CC0-1.0 ISC MIT MIT-0 Unicode-3.0 Unlicense Zlib".split())
# teloxide needs it. Its licence covers its own files, which are used unchanged.
EXCEPTIONS = {("colored", "MPL-2.0")}


def is_allowed(expression):
    """Reduces an SPDX expression, innermost brackets first."""
    expression = re.sub(r" WITH [\w.-]+", "", expression).replace("/", " OR ")
    flat = lambda text: any(all(name.strip() in ALLOWED for name in choice.split(" AND ")) for choice in text.split(" OR "))
    while "(" in expression:
        expression = re.sub(r"\(([^()]*)\)", lambda inner: "MIT" if flat(inner[1]) else "none", expression)
    return flat(expression)


def licences():
    targets = ["--target=x86_64-unknown-linux-gnu", "--target=aarch64-apple-darwin"]
    tree = subprocess.check_output(["cargo", "tree", "--locked", "--offline", "--prefix=none", "--format={p}|{l}|", *targets], text=True)
    return {(line.split()[0], line.split("|")[1]) for line in tree.splitlines() if line}


problems = {f"{name}: the licence is {licence or 'missing'}" for name, licence in licences() - EXCEPTIONS if not is_allowed(licence)}
manifest, locked = open("Cargo.toml").read(), open("Cargo.lock").read().split("[[package]]")[1:]
for entry in locked:
    name = re.search(r'name = "(.*)"', entry)[1]
    if name != "mudpuppy" and not ('source = "registry+' in entry and "checksum = " in entry):
        problems.add(f"{name}: it is not from a registry")
if len(set(re.findall(r'source = "(.*)"', "".join(locked)))) > 1 or re.search(r"\bregistry\s*=", manifest):
    problems.add("more than the default registry is in use")
print(*sorted(problems) or [f"{len(locked) - 1} dependencies checked"], sep="\n")
sys.exit(bool(problems))
