// Throughput and speed-up with more threads, or more MPI ranks.

function scalingPlots(slice, axis) {
  const counts = sortBy(unique(slice.map((c) => valueOf(c, axis))), Number);
  const [fewest] = counts;
  const measure = {
    title: `speed-up over ${countOf(axis, fewest)}`,
    spell: times,
    scale: ([first]) => 1 / first.rate,
  };
  const guide = {
    data: counts.map((x) => ({x, y: x / fewest, about: "perfect scaling"})),
    borderColor: themeColour("--muted"),
    borderDash: [2, 3],
    borderWidth: 1,
    pointRadius: 0,
  };
  const based =
    seriesAlong(slice, axis).filter(([first]) => valueOf(first, axis) === fewest).flat();
  return sideBySide([
    element("div", plot(slice, axis)),
    element("div", plot(based, axis, {measure, guide})),
  ]);
}

// Each method's gain from its fewest threads or ranks to its most.
function scalingTable(sweeps, axis) {
  const rows =
    sweeps.flatMap((sweep) => seriesAlong(sweep, axis)).map((series) => [series[0], series.at(-1)]);
  const growth = ([from, to]) => valueOf(to, axis) / valueOf(from, axis);
  const speedUp = ([from, to]) => from.time / to.time;
  const columns = [
    workloadColumn(([from]) => from, [axis]),
    machineColumn(([from]) => from),
    methodColumn(([, to]) => to),
    textColumn(
      "From and to", ([from, to]) => `${valueOf(from, axis)} → ${countOf(axis, valueOf(to, axis))}`
    ),
    numberColumn("Sent", ([, to]) => to.sentBytes, bytes),
    numberColumn("Speed-up", speedUp, times),
    numberColumn("Efficiency", (row) => speedUp(row) / growth(row), percent),
  ];
  return table(rows, columns, 5);
}

function scalingSection({cases}) {
  const cards = RESOURCES.flatMap((axis) => {
    const found = sweepsAlong(cases.filter((c) => valueOf(c, axis) > 0), axis);
    const nameOf = (slice) => sliceName(slice, [axis]);
    const draw = (slice) => scalingPlots(slice, axis);
    return (found.length > 0 && [
      chooser(`By ${axis}`, found, nameOf, draw),
      card("", scalingTable(found, axis)),
    ]);
  });
  return explained(
    "The same join with more of the machine. The dotted line is perfect scaling.", cards
  );
}
