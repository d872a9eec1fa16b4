#!/usr/bin/env python3
"""Draws the README's picture from the real console, in tmux, while the demo plays.

    cargo build && python3 scripts/picture.py target/debug/mudpuppy > docs/console.svg
"""
import html, os, re, subprocess, sys, tempfile, time

COLUMNS, ROWS, WIDTH, HEIGHT = 118, 30, 8.4, 18
PAPER, INK = "#16181d", "#d5d9e0"
ANSI = "#16181d #ef6b73 #8fcf7f #e8c06a #6fb3f2 #c792ea #5fd0d6 #d5d9e0 #6b7280 #ff8a90 #a8e099 #f5d488 #8cc5ff #dbaaf7 #7fe3e8 #ffffff".split()


def capture(binary):
    with tempfile.TemporaryDirectory() as folder:
        env = {"HOME": folder, "MUDPUPPY_HOME": folder + "/home", "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "COLORFGBG": "15;0"}
        run = lambda *words: subprocess.run(words, env=env, cwd=folder, check=True, capture_output=True, text=True).stdout
        tmux = lambda *words: run("tmux", "-S", folder + "/socket", *words)
        tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), binary, "demo")
        try:
            for _ in range(100):
                time.sleep(0.2)
                if "exit 101" in (screen := tmux("capture-pane", "-e", "-p", "-N")):
                    return screen
            sys.exit("the console never showed the failed test:\n" + screen)
        finally:
            tmux("kill-server")


def colour(index):
    if index < 16:
        return ANSI[index]
    cube = [(index - 16) // step % 6 for step in (36, 6, 1)]
    levels = [8 + 10 * (index - 232)] * 3 if index >= 232 else [level and 55 + 40 * level for level in cube]
    return "#%02x%02x%02x" % tuple(levels)


def restyle(style, codes):
    for code in codes:
        if code in (38, 48):
            style[code] = colour(next(codes)) if next(codes) == 5 else "#%02x%02x%02x" % (next(codes), next(codes), next(codes))
        elif code // 10 in (3, 4, 9, 10):
            style[38 if code // 10 in (3, 9) else 48] = None if code % 10 == 9 else ANSI[code % 10 + 8 * (code >= 90)]
        elif code == 0:
            style.clear()
        else:
            style.update({22: {1: False, 2: False}, 27: {7: False}}.get(code, {code: True}))


def shapes(screen):
    style = {}
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if not text:
                restyle(style, (int(code or 0) for code in codes.split(";")))
                continue
            ink, paper = style.get(38) or INK, style.get(48) or PAPER
            ink, paper = (paper, ink) if style.get(7) else (ink, paper)
            x, y, length = column * WIDTH, row * HEIGHT, len(text) * WIDTH
            if paper != PAPER:
                yield f'<rect x="{x:.1f}" y="{y}" width="{length:.1f}" height="{HEIGHT}" fill="{paper}"/>'
            weight = ' font-weight="bold"' * bool(style.get(1)) + ' opacity=".6"' * bool(style.get(2))
            for word in re.finditer(r"\S+( \S+)*", text):
                place = f'x="{x + word.start() * WIDTH:.1f}" y="{y + 14}" textLength="{len(word[0]) * WIDTH:.1f}"'
                yield f'<text {place} fill="{ink}"{weight}>{html.escape(word[0])}</text>'
            column += len(text)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    size = f"{COLUMNS * WIDTH + 20:.0f} {ROWS * HEIGHT + 20}"
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-10 -10 {size}" font-family="DejaVu Sans Mono, Menlo, monospace" font-size="14">')
    print(f'<rect x="-10" y="-10" width="100%" height="100%" rx="8" fill="{PAPER}"/>', *shapes(capture(os.path.abspath(sys.argv[1]))), "</svg>", sep="\n")
