// Every case, timed or skipped.

function casesSection({cases}) {
  const all = contests(cases);
  const best = new Map(all.map(([first]) => [first.contest, first.time]));
  const choice = (c) =>
    isPlanner(c) && note(joined([`ran ${c.ran}`, c.ranFilter !== "none" && c.ranFilter], " + "));
  const columns = [
    workloadColumn((c) => c),
    machineColumn((c) => c),
    textColumn("Method", methodName, (c) => [askedTag(c), choice(c)]),
    numberColumn("Time", (c) => c.time, duration),
    numberColumn("Spread", (c) => (c.repetitions > 1 ? (c.high - c.low) / c.time : NaN), percent),
    numberColumn("Over the best", (c) => c.time / best.get(c.contest), times),
    numberColumn("Cold", (c) => c.cold, duration),
    numberColumn("Rows/s", (c) => c.rate, rate),
    numberColumn("Floor", (c) => c.floor, percent),
    numberColumn("Output rows", (c) => c.rows, count),
    numberColumn("Peak memory", (c) => c.peakBytes, bytes),
    numberColumn("Sent", (c) => c.sentBytes, bytes),
  ];
  return explained(
    "The newest timing of each case. A heading sorts its table.",
    cases.length > 0 && card("", table(all.flat(), columns))
  );
}

function skippedSection({skipped}) {
  const columns = [
    workloadColumn((c) => c),
    machineColumn((c) => c),
    textColumn("Method", methodName),
    proseColumn("Reason", (c) => c.reason),
  ];
  // Turn by turn, so that the first page has every reason.
  const turns =
    groups(skipped, (c) => c.reason).flatMap((same) => same.map((c, turn) => ({c, turn})));
  return explained(
    `${plural(skipped.length, "case")} could not run.`,
    skipped.length > 0 &&
      card("", table(sortBy(turns, ({turn}) => turn).map(({c}) => c), columns, 10))
  );
}
