// A case's time over commits.

const latestChange = (history) => history.at(-1).time / history.at(-2).time;
const signed =
  orBlank((ratio) => `${ratio < 1 ? "−" : "+"}${(100 * Math.abs(ratio - 1)).toFixed(1)}%`);

// For each case timed at several commits, its newest timing at each, oldest commit first.
function histories(timings) {
  const own = ours(timings).filter((c) => c.run.commit);
  const order = new Map(unique(own.map((c) => c.run.commit)).map((commit, i) => [commit, i]));
  return groups(own, (c) => c.identity)
    .map((same) => groups(same, (c) => c.run.commit).map((repeats) => repeats.at(-1)))
    .filter((history) => history.length > 1)
    .map((history) => sortBy(history, (c) => order.get(c.run.commit)));
}

function historyChart(history) {
  const point = (c) => ({
    x: c.run.commit,
    y: c.time,
    low: c.low,
    high: c.high,
    heading: joined([c.run.commit, day(c.run.date)]),
    about: joined([duration(c.time), ranName(c), c.unstable && "unstable"]),
  });
  const x = titled("commit", {
    offset: true,
    ticks: {callback: (i) => history[i].run.commit.replace(/(?<=^\w{7})\w+/, "")},
  });
  return chart(history.map((c) => `${c.run.commit} ${duration(c.time)}`).join("; "), {
    type: "line",
    data: {
      datasets: [{...seriesStyle(history[0].strategy, 0, false), data: history.map(point)}],
    },
    options: {scales: {x, y: linearScale("time", tickOf(duration))}, plugins: {tooltip}},
    plugins: [spreadPlugin],
  });
}

function historySection({timings}) {
  const found = sortBy(histories(timings), (history) => -Math.abs(Math.log(latestChange(history))));
  const newest = (history) => history.at(-1);
  const nameOf = (history) => `${methodName(newest(history))} · ${sliceName([newest(history)])}`;
  const columns = [
    workloadColumn(newest),
    machineColumn(newest),
    methodColumn(newest),
    textColumn("Commits", (history) => history.slice(-2).map((c) => c.run.commit).join(" → ")),
    numberColumn("Before", (history) => history.at(-2).time, duration),
    numberColumn("After", (history) => newest(history).time, duration),
    numberColumn("Change", latestChange, signed),
  ];
  return explained(
    "Cases timed at several commits, with the largest latest change first. Separate runs also " +
      "differ by chance; joinbench gate tests a change.",
    found.length > 0 &&
      [
        chooser("", found, nameOf, historyChart),
        card("", table(found, columns, 5)),
      ]
  );
}
