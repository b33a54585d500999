// Throughput against each axis that was swept.

// The rows at which one table's columns fill each cache. Both tables have the same columns.
function cacheMarks(cases) {
  const c = cases.find((each) => each.inputBytes > 0 && !each.axes.has("left"));
  if (!c) return [];
  return [1, 2, 3].map((level) => {
    const size = c.machine.topology[`l${level}_bytes`];
    return {x: size / (c.inputBytes / c.inputRows), text: `L${level} ${bytes(size)}`};
  });
}

function sweepCard(title, found, axis, nameOf = (slice) => sliceName(slice, [axis])) {
  const draw = (slice) => plot(slice, axis, {marks: isSize(axis) ? cacheMarks(slice) : []});
  return found.length > 0 && chooser(title, found, nameOf, draw);
}

// For sweeps in which both tables grow in step.
function bothSizesCard(cases) {
  const shape = (c) => valueOf(c, "left-rows") / valueOf(c, "right-rows");
  const found = slices(cases, ...SIZES)
                  .flatMap((slice) => groups(slice, shape))
                  .filter((slice) => distinct(slice, (c) => valueOf(c, "right-rows")) > 2);
  const nameOf = (slice) => `${sliceName(slice, SIZES)} · left = ${short(shape(slice[0]))} × right`;
  return sweepCard("Throughput as both tables grow", found, "right-rows", nameOf);
}

// Two cases from different suites may happen to differ in one axis. That is no sweep.
function isMeant(sweep, axis) {
  const meant = (series) => series.length > 2 || distinct(series, (c) => c.run) === 1 ||
    distinct(series, (c) => c.label) === 1;
  return seriesAlong(sweep, axis).some(meant);
}

function sweepsSection({cases}) {
  const elsewhere = ["strategy", "filter", ...RESOURCES];
  const swept = unique(cases.flatMap((c) => [...c.axes.keys()]))
                  .filter((axis) => !elsewhere.includes(axis))
                  .map((axis) => ({
                         axis,
                         found: sweepsAlong(cases, axis).filter((sweep) => isMeant(sweep, axis)),
                       }))
                  .filter(({found}) => found.length);
  const points = ({axis, found}) => distinct(found[0], (c) => valueOf(c, axis));
  const cards = sortBy(
                  swept, (sweep) => -points(sweep)
  ).map(({axis, found}) => sweepCard(`Throughput by ${axis}`, found, axis));
  return explained(
    "One axis varies and the rest are held. Whiskers span the middle half of the repetitions. " +
      "Dotted lines mark where the table's columns fill a cache.",
    sideBySide([...cards, bothSizesCard(cases)])
  );
}
