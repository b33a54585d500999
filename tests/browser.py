"""Opening a page in headless Chromium, which is given no way to resolve a host."""

import html
import json
import re
import subprocess

CHROMIUM = [
    *"chromium --headless --no-sandbox --disable-gpu --disable-background-networking".split(),
    *"--enable-logging=stderr --dump-dom".split(),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]

# What a test's script may use, and the running of it.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const words = (node) => node.innerText.replace(/\\s+/g, " ").trim();
const texts = (selector) => all(selector).map(words);
const rows = (selector) => all(`${selector} tbody tr`).map((row) => [...row.cells].map(words));
const charts = (selector) => all(`${selector} .chart canvas`).map((c) => Chart.getChart(c));
const choose = (selector, text) => {
  all(selector)[0].value = text;
  all(selector)[0].dispatchEvent(new Event("change"));
};
const search = (text) => {
  window.setTimeout = (later) => later(); // the page is dumped before any timer runs
  all("input")[0].value = text;
  all("input")[0].dispatchEvent(new Event("input"));
};
addEventListener("load", () => {
  const answers = {};
  for (const [name, ask] of Object.entries({QUESTIONS})) answers[name] = ask();
  const output = document.createElement("output");
  output.textContent = JSON.stringify(answers);
  document.body.replaceChildren(output);
});
</script>"""


def visit(page, *flags, **questions):
    """The value of each JavaScript expression in turn, and what the page wrote to the console.

    The console has every script error, and every request that the page's policy refused.
    """
    asked = ", ".join(f"{name}: () => ({code})" for name, code in questions.items())
    probed = page.with_name("probed.html")
    probed.write_bytes(page.read_bytes() + PROBE.replace("QUESTIONS", asked).encode())
    profile = f"--user-data-dir={page.parent / 'profile'}"
    done = subprocess.run(
        [*CHROMIUM, profile, *flags, probed.as_uri()], capture_output=True, text=True, timeout=300
    )
    console = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
    answers = re.search("<output>(.*)</output>", done.stdout, re.DOTALL)
    assert answers, console or done.stderr
    return json.loads(html.unescape(answers[1])), console


def read(page, *flags, **questions):
    """The answers from a page that has no error and asks for nothing."""
    answers, console = visit(page, *flags, **questions)
    assert console == [], console
    return answers
