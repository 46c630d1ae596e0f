"""Gives the reports that samples.c wrote to their real readers. Run as: exports.py CHECK."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

STEMS = ["names", "large", "unrun", "arranged", "confined"]
WORKLOAD = '</title><s>"\\'
NAMES = [
    '</script><b>"x',
    "<!--<script>",
    'a\\N\\"&lt;\\',
    "@data \u00e9\n\ufffd",
    "<img src=x onerror=\"document.title='run'\">",
]


def read(name: str) -> str:
    return Path(name).read_text(encoding="utf-8")


def load(name: str) -> Any:
    return json.loads(read(name))


def visible(name: str) -> str:
    return name.replace("\n", "\\x0a")


def check_text() -> None:
    for name in NAMES + [WORKLOAD]:
        assert visible(name) in read("names.txt"), name
    text = read("arranged.txt")
    assert "Archetypes: 2048\n" in text and f"{2028 * 64}  in 2028 more\n" in text
    assert "</script><u>" in text and '    <i>"T\n' in text
    assert len(re.findall(r"^ +64  .*Left", text, re.MULTILINE)) == 20


def check_json() -> None:
    report = load("names.json")
    assert report["workload"] == WORKLOAD
    steps = report["steps"]
    assert [step["name"] for step in steps if step["kind"] == "system"][:5] == NAMES
    assert len({step["kind"] for step in steps}) == 5
    assert len({edge["reason"] for edge in report["edges"]}) == 6
    assert f'{NAMES[1]} writes <i>"T, which {NAMES[2]} writes' in [e["why"] for e in report["edges"]]
    assert steps[0]["counters"]["rows"] == 60 * 1000
    assert {storage["type"]: storage["rows"] for storage in report["storages"]}["Left"] == 3000
    assert report["advice"][0]["systems"] == NAMES[:1]
    assert {4, 16, 64} <= {prediction["cores"] for prediction in report["predictions"]}
    assert load("unrun.json")["runs"] == 0 and "predictions" not in load("unrun.json")
    assert report["arrangement"]["saving_ns"] > 0 and not report["arrangement"]["auto_group"]
    arrangement = load("arranged.json")["arrangement"]
    assert len({tuple(archetype["types"]) for archetype in arrangement["archetypes"]}) == 2048
    assert {archetype["entities"] for archetype in arrangement["archetypes"]} == {64}
    reasons = {order["type"]: order["reason"] for order in arrangement["types"]}
    assert [reasons[name] for name in ["</script><u>", "Right", '<i>"T']] == [
        "arranged",
        "sorted",
        "not_joined",
    ]


def check_trace() -> None:
    assert set(NAMES) <= {event["name"] for event in load("names.trace")["traceEvents"]}
    assert all(event["ph"] == "M" for event in load("unrun.trace")["traceEvents"])
    events = load("large.trace")["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert len(spans) == 3 * (1 + 501 + 10 * 16)
    assert {span["tid"] for span in spans} <= {e.get("tid") for e in events if e["ph"] == "M"}
    # A viewer drops an event that overlaps another of its track without nesting in it.
    open_ends: dict[int, list[int]] = {}
    for span in sorted(spans, key=lambda span: (span["ts"], -span["dur"])):
        start = round(span["ts"] * 1000)
        end = start + round(span["dur"] * 1000)
        ends = [other for other in open_ends.get(span["tid"], []) if other > start]
        assert not ends or end <= ends[-1], span
        open_ends[span["tid"]] = ends + [end]


def graphviz(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, check=True, encoding="utf-8")
    assert not done.stderr, done.stderr
    return done.stdout


def check_dot() -> None:
    picture = ElementTree.fromstring(graphviz("dot", "-Tsvg", "names.dot"))
    texts = {element.text for element in picture.iter() if element.tag.endswith("}text")}
    for name in NAMES + [WORKLOAD, '<i>"T']:
        assert visible(name) in texts, (name, texts)
    for stem in STEMS:
        report = load(f"{stem}.json")
        counts = graphviz("gc", "-n", "-e", f"{stem}.dot").split()[:2]
        assert counts == [str(len(report["steps"])), str(len(report["edges"]))]


def check_page() -> None:
    """One page holds the reports in frames, and browser.js uses them as a reader would."""
    for stem in STEMS:
        assert not re.search(r"https?:|url\(|@import|@include|href=", read(f"{stem}.html"))
    frames = "".join(
        f'<iframe id="{stem}" width="1200" height="900" srcdoc="{html.escape(read(f"{stem}.html"))}">'
        "</iframe>"
        for stem in STEMS
    )
    names = ["browser.js", "arrangement.js", "confinement.js"]
    scripts = [Path(__file__).with_name(name) for name in names]
    script = "".join(path.read_text(encoding="utf-8") for path in scripts)
    script = script.replace("</script", "<\\/script")
    given = html.escape(json.dumps({"names": NAMES, "workload": WORKLOAD}))
    page = Path("frames.html").resolve()
    page.write_text(
        f'<!DOCTYPE html><meta charset="utf-8"><body data-given="{given}">{frames}'
        f"<script>{script}</script>",
        encoding="utf-8",
    )
    command = [os.environ["CHROMIUM"], "--headless", "--disable-gpu", "--disable-quic"]
    command += ["--no-first-run", "--disable-background-networking", "--disable-component-update"]
    command += ["--disable-sync", f"--user-data-dir={page.parent / 'profile'}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [*command, "--dump-dom", page.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    )
    assert "<body>all is well</body>" in done.stdout, done.stdout[-2000:] + done.stderr[-2000:]


if __name__ == "__main__":
    globals()[f"check_{sys.argv[1]}"]()
