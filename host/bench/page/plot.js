// A chart of cases along an axis, with a series for each method and its numbers underneath.

// What is plotted. `scale` turns a case's throughput into it, given the case's whole series.
const THROUGHPUT = {
  title: "input rows per second",
  spell: rate,
  scale: () => 1
};

// The cases of each method, in the order of the axis.
function seriesAlong(cases, axis) {
  const same = (c) => keyOf(c, (other) => isMethod(other) && other !== axis);
  const plainFirst = sortBy(cases, (c) => c.settings.length);
  return groups(
           inStrategyOrder(plainFirst), same
  ).map((series) => sortBy(series, (c) => valueOf(c, axis)));
}

// Logarithmic for values that grow by factors, and ticked where there are measurements.
function numericScale(axis, values) {
  const even = values.length > 2 && median(values) > 0.4 * values.at(-1);
  const factors = values[0] > 0 && values.at(-1) >= 8 * values[0] && !even && !isResource(axis);
  return titled(axis, {
    type: factors ? "logarithmic" : "linear",
    min: values[0],
    max: values.at(-1),
    afterBuildTicks: (scale) => (scale.ticks = values.map((value) => ({value}))),
    ticks: {callback: (value) => spellValue(axis, value), maxRotation: 0, autoSkipPadding: 8},
  });
}

function plotPoint(c, x, heading, measure, series) {
  const y = c.rate * measure.scale(series);
  const about = [
    `${methodName(c)}: ${measure.spell(y)}`,
    joined([duration(c.time), isPlanner(c) && `ran ${ranName(c)}`, c.unstable && "unstable"]),
  ];
  return {x, y, low: (y * c.time) / c.high, high: (y * c.time) / c.low, heading, about};
}

function plotDatasets(cases, axis, measure, bars) {
  const all = seriesAlong(cases, axis);
  const variantOf = ([c]) =>
    keyOf(c, (other) => isMethod(other) && other !== axis && other !== "strategy");
  const variants = sortBy(unique(all.map(variantOf)), (key) => key.length);
  const place = (c) => (bars ? spellValue(axis, valueOf(c, axis)) : valueOf(c, axis));
  return all.map((series) => ({
                   ...seriesStyle(series[0].strategy, variants.indexOf(variantOf(series)), bars),
                   label: methodName(series[0], [axis]),
                   clip: 8,
                   data:
                     series.map((c) => plotPoint(c, place(c), setting(c, axis), measure, series)),
                 }));
}

function plotNumbers(axis, values, datasets, measure) {
  const column = (dataset) => {
    const at = new Map(dataset.data.map((point) => [point.heading, point.y]));
    return numberColumn(
      dataset.label, (value) => at.get(`${axis} ${spellValue(axis, value)}`), measure.spell
    );
  };
  const first = textColumn(axis, (value) => value ?? "none", (value) => spellValue(axis, value));
  return element(
    "details", element("summary", "Numbers"), table(values, [first, ...datasets.map(column)])
  );
}

// `marks` are upright lines, and `guide` is a further dataset that is not a measurement.
function plot(cases, axis, {measure = THROUGHPUT, marks = [], guide = null} = {}) {
  const seen = unique(cases.map((c) => valueOf(c, axis)));
  const bars = seen.some((value) => typeof value !== "number");
  const values = bars ? seen : sortBy(seen, Number);
  const datasets = plotDatasets(cases, axis, measure, bars);
  const heights = sortBy(datasets.flatMap(({data}) => data.map(({y}) => y)), Number);
  const wide = !bars && !guide && heights.at(-1) > 50 * heights[0];
  const scales = {
    x: bars ? titled(axis, {
      labels: values.map((value) => spellValue(axis, value)),
      grid: {display: false},
    }) :
              numericScale(axis, values),
    y: (wide ? logScale : linearScale)(measure.title, tickOf(measure.spell)),
  };
  const frame = chart(`${measure.title} against ${axis}`, {
    type: bars ? "bar" : "line",
    data: {datasets: guide ? [...datasets, guide] : datasets},
    options: {scales, layout: {padding: {top: 20, right: 8}}, plugins: {tooltip}},
    plugins: [spreadPlugin, marksPlugin(marks)],
  });
  return [frame, legend(datasets, bars, frame), plotNumbers(axis, values, datasets, measure)];
}

// For each slice, the cases of the methods that were timed at several values of the axis. The
// longest sweep comes first.
function sweepsAlong(cases, axis) {
  const values = (some) => distinct(some, (c) => valueOf(c, axis));
  if (values(cases) < 2) return [];
  const found =
    slices(cases, axis)
      .filter((slice) => values(slice) > 1)
      .map((slice) => {
        const swept =
          new Set(seriesAlong(slice, axis).filter((series) => series.length > 1).flat());
        return slice.filter((c) => swept.has(c));
      })
      .filter((sweep) => sweep.length);
  return sortBy(sortBy(found, (sweep) => -sweep.length), (sweep) => -values(sweep));
}
