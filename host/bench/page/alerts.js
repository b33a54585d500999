// What a reader must see before any figure. No filter hides it.

function wrongAlert(wrong) {
  const columns = [
    workloadColumn((c) => c),
    textColumn("Method", methodName),
    machineColumn((c) => c),
    textColumn("Commit", (c) => c.run.commit),
    proseColumn("File", (c) => c.run.path),
  ];
  return element(
    "div.alert.wrong", {role: "alert"}, element("h2", plural(wrong.length, "wrong result")),
    element("p", "These cases did not give the reference's answer, and so have no time."),
    table(wrong, columns)
  );
}

function warningAlert({runs, cases}) {
  const warnings = runs.flatMap((run) => run.warnings.map((text) => ({text, path: run.path})));
  const where = (same) =>
    same.length > 3 ? plural(same.length, "file") : same.map((w) => w.path).join(", ");
  const lines = groups(warnings, (w) => w.text).map((same) => `${same[0].text} (${where(same)})`);
  const unstable = cases.filter((c) => c.unstable).length;
  if (unstable)
    lines.unshift(
      `Unstable timings: ${count(unstable)} of ${plural(cases.length, "case")}, flagged below`
    );
  const list = (some) => element("ul", some.map((line) => element("li", line)));
  const rest = lines.slice(3);
  return (
    lines.length > 0 &&
    element(
      "div.alert.warning", list(lines.slice(0, 3)),
      rest.length > 0 && element("details", element("summary", `${rest.length} more`), list(rest))
    )
  );
}
