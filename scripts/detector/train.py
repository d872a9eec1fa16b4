#!/usr/bin/env python3
"""Trains the detector's network, and writes it to assets/detector. It needs torch and onnx.

usage: train.py DEBUG_BINARY
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass

import examples
import network
import numpy
import torch
from examples import Example, Features
from network import NOTHING, Network
from torch import Tensor
from torch.nn import functional

EPOCHS = 8
BATCH_SIZE = 64
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.2
JOINED_EXAMPLES = 20_000
# A feature gets a vector if this many examples have it.
MIN_EXAMPLES = 12
# How often an example is shown without its heading, as an agent would save it.
BARE_SHARE = 0.35
# These keep the network from learning what the examples happen to be about.
SWAPPED_NOUN_SHARE = 0.4
HIDDEN_WORD_SHARE = 0.15
HIDDEN_FEATURE_SHARE = 0.15
SPELLINGS = ("word:", "code:", "stem:", "ending:", "pair:", "heading:")
# The weight, beside the label's, of scoring a word highly that the rules did not mark.
UNMARKED_WEIGHT = 0.02
MAX_FEATURES_OF_WORD = 32


@dataclass
class Encoded:
    is_order: bool
    words: numpy.ndarray
    heading: numpy.ndarray
    marked: list[int]
    nouns: list[int]


class Vocabulary:
    def __init__(self, seen: list[Features]) -> None:
        counts = Counter(name for it in seen for name in set(it.heading).union(*it.rows))
        counts["no-heading"] = MIN_EXAMPLES
        self.names = sorted(name for name, count in counts.items() if count >= MIN_EXAMPLES)
        self.ids = {name: number for number, name in enumerate(self.names, start=1)}
        self.is_spelling = torch.tensor([False] + [it.startswith(SPELLINGS) for it in self.names])

    def table(self, rows: list[list[str]]) -> numpy.ndarray:
        table = numpy.zeros((len(rows), MAX_FEATURES_OF_WORD), numpy.int32)
        for ids, row in zip(table, rows, strict=True):
            known = [self.ids[name] for name in row if name in self.ids][:MAX_FEATURES_OF_WORD]
            ids[: len(known)] = known
        return table

    def encode(self, example: Example, seen: Features) -> Encoded:
        heading = self.table([seen.heading])[0]
        marked = seen.marked if example.is_order else []
        return Encoded(example.is_order, self.table(seen.rows), heading, marked, seen.nouns)


def encode_all(binary: str, lines: list[Example]) -> tuple[Vocabulary, list[list[Encoded]]]:
    """Returns each example under its heading and without it."""
    headed = examples.features_of(binary, [(line.heading, line.text) for line in lines])
    bare = examples.features_of(binary, [(None, line.text) for line in lines])
    vocabulary = Vocabulary(headed)
    pairs = []
    for line, with_heading, without in zip(lines, headed, bare, strict=True):
        # The network is never asked about a note that the rules hold.
        forms = [form for form in (with_heading, without) if line.is_order or not form.marked]
        if forms:
            pairs.append([vocabulary.encode(line, form) for form in (forms[0], forms[-1])])
    return vocabulary, pairs


def stack(batch: list[Encoded]) -> tuple[Tensor, Tensor, Tensor]:
    words = [torch.from_numpy(example.words) for example in batch]
    headings = torch.stack([torch.from_numpy(example.heading) for example in batch])
    lengths = torch.tensor([len(example.words) for example in batch])
    return torch.nn.utils.rnn.pad_sequence(words, batch_first=True), headings, lengths


def swap_nouns(words: Tensor, batch: list[Encoded], nouns: Tensor) -> None:
    places = [(text, noun) for text, it in enumerate(batch) for noun in it.nouns]
    swapped = [place for place in places if random.random() < SWAPPED_NOUN_SHARE]
    if swapped:
        words[torch.tensor(swapped).unbind(1)] = nouns[torch.randint(len(nouns), (len(swapped),))]


def hide_spellings(ids: Tensor, vocabulary: Vocabulary) -> Tensor:
    is_word_hidden = torch.rand(ids.shape[:-1])[..., None] < HIDDEN_WORD_SHARE
    is_hidden = is_word_hidden | (torch.rand(ids.shape) < HIDDEN_FEATURE_SHARE)
    return ids.masked_fill(is_hidden & vocabulary.is_spelling[ids], 0)


def loss_of(scores: Tensor, batch: list[Encoded]) -> Tensor:
    """Compares with the labels, and rewards finding an order where the rules found it."""
    labels = torch.tensor([0.99 if example.is_order else 0.01 for example in batch])
    is_marked = torch.zeros_like(scores, dtype=torch.bool)
    for row, example in zip(is_marked, batch, strict=True):
        row[example.marked] = True
    marked = functional.softplus(-scores.masked_fill(~is_marked, NOTHING).logsumexp(1))
    unmarked = functional.softplus(scores.masked_fill(is_marked, NOTHING)).sum(1)
    placement = (marked + UNMARKED_WEIGHT * unmarked) * is_marked.any(1)
    by_label = functional.binary_cross_entropy_with_logits(scores.logsumexp(1), labels)
    return by_label + placement.mean()


def batches(pairs: list[list[Encoded]]) -> list[list[Encoded]]:
    """Groups examples of about the same length, which saves most of the padding."""
    chosen = [bare if random.random() < BARE_SHARE else headed for headed, bare in pairs]
    chosen.sort(key=lambda example: len(example.words) + 4 * random.random())
    groups = [chosen[at : at + BATCH_SIZE] for at in range(0, len(chosen), BATCH_SIZE)]
    random.shuffle(groups)
    return groups


def train(model: Network, vocabulary: Vocabulary, pairs: list[list[Encoded]]) -> None:
    nouns = torch.from_numpy(numpy.concatenate([it.words[it.nouns] for it, _ in pairs]))
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = EPOCHS * len(batches(pairs))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    for epoch in range(1, EPOCHS + 1):
        losses = []
        for batch in batches(pairs):
            words, headings, lengths = stack(batch)
            swap_nouns(words, batch, nouns)
            words = hide_spellings(words, vocabulary)
            loss = loss_of(model(words, hide_spellings(headings, vocabulary), lengths), batch)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch} of {EPOCHS}: loss {numpy.mean(losses):.3f}", flush=True)


def main(binary: str) -> None:
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    lines = examples.read_all()
    lines += examples.join(binary, lines, JOINED_EXAMPLES)
    vocabulary, pairs = encode_all(binary, lines)
    model = Network(len(vocabulary.names) + 1)
    train(model, vocabulary, pairs)
    assets = examples.ROOT / "assets/detector"
    network.save(model, assets / "network.onnx")
    names = "".join(f"{name}\n" for name in vocabulary.names)
    (assets / "network-features.txt").write_text(names, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
