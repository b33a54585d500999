// How near each case comes to the speed of copying its bytes.

const GOLDEN_RATIO = 0.618;  // steps by it scatter a row's dots evenly

function floorChart(rows) {
  const dot = (row) => (c, i) => ({
    x: c.floor,
    y: row + 0.6 * (((0.5 + i * GOLDEN_RATIO) % 1) - 0.5),
    heading: sliceName([c]),
    about: `${methodName(c)}: ${percent(c.floor)}`,
  });
  const datasets = rows.map((cases, row) => {
    const style = seriesStyle(cases[0].strategy, 0, false);
    const pointRadius = cases.length > 200 ? 2 : 4;
    return {
      ...style,
      backgroundColor: `${style.borderColor}66`,
      pointRadius,
      pointBorderWidth: 1,
      clip: 8,
      data: cases.map(dot(row)),
    };
  });
  const rowName = (cases) =>
    [cases[0].strategy,
     `median ${percent(median(cases.map((c) => c.floor)))}`,
  ];
  const y = {
    min: -0.5,
    max: rows.length - 0.5,
    reverse: true,
    grid: {display: false},
    afterBuildTicks: (scale) => (scale.ticks = rows.map((_, value) => ({value}))),
    ticks: {callback: (row) => rowName(rows[row]), autoSkip: false},
  };
  const x = {...logScale("share of the floor", percent), suggestedMin: 0.1, suggestedMax: 1};
  const frame = chart(rows.map((cases) => rowName(cases).join(" ")).join("; "), {
    type: "scatter",
    data: {datasets},
    options: {scales: {x, y}, layout: {padding: {top: 20}}, plugins: {tooltip}},
    plugins: [marksPlugin([{x: 1, text: "a plain copy"}])],
  });
  frame.style.height = `${80 + 46 * rows.length}px`;
  return frame;
}

function floorSection({cases}) {
  const rows = groups(inStrategyOrder(cases.filter((c) => c.floor > 0)), (c) => c.strategy);
  return explained(
    "The floor is the time to copy a join's input and output. Each dot is a case: the floor as a " +
      "share of its time. A join that stays in cache can pass 100%.",
    rows.length > 0 && card("", floorChart(rows))
  );
}
