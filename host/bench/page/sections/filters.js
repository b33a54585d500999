// Whether a runtime filter paid.

function filtersSection({cases}) {
  const apartFromFilter = (c) =>
    c.contest + keyOf(c, (axis) => isMethod(axis) && axis !== "filter");
  const rows = groups(cases, apartFromFilter).flatMap((same) => {
    const plain = same.find((c) => c.ranFilter === "none");
    return same.filter((c) => c.ranFilter !== "none").map((c) => ({c, gain: plain?.time / c.time}));
  });
  const columns = [
    workloadColumn(({c}) => c),
    machineColumn(({c}) => c),
    textColumn("Method", ({c}) => ranName(c), ({c}) => chosenTag(c)),
    numberColumn("Rows pruned", ({c}) => c.prunedRows, count),
    numberColumn("False positives", ({c}) => c.falsePositives, percent),
    numberColumn("Time", ({c}) => c.time, duration),
    numberColumn("Speed-up", ({gain}) => gain, times),
  ];
  const compared = rows.filter(({gain}) => gain > 0);
  const paid = compared.filter(({gain}) => gain > 1).length;
  return explained(
    "Each filtered join against the same one without its filter." +
      (compared.length ? ` The filter paid in ${count(paid)} of ${count(compared.length)}.` : ""),
    rows.length > 0 && card("", table(sortBy(rows, ({gain}) => -gain || 0), columns, 10))
  );
}
