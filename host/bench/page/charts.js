// Canvases and Chart.js. A chart is drawn once its canvas is on the page, and dropped after it.

const waitingCharts = new Map();

function chart(description, configuration) {
  const canvas = element("canvas", {role: "img", "aria-label": description});
  waitingCharts.set(canvas, configuration);
  return element("div.chart", canvas);
}

function syncCharts() {
  for (const old of Object.values(Chart.instances))
    if (!old.canvas.isConnected) old.destroy();
  Object.assign(Chart.defaults, {
    animation: false,
    maintainAspectRatio: false,
    color: themeColour("--muted"),
    borderColor: themeColour("--rule"),
  });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.plugins.legend.display = false;
  Chart.defaults.scale.grid.color = Chart.defaults.scale.grid.borderColor = themeColour("--rule");
  for (const [canvas, configuration] of waitingCharts) new Chart(canvas, configuration);
  waitingCharts.clear();
}

const titled = (text, scale) => ({title: {display: Boolean(text), text}, ...scale});

// A logarithmic scale with ticks at 1, 2 and 5, or only at powers of ten if it is long.
function logScale(title, spell) {
  const afterBuildTicks = (scale) => {
    const steps = scale.max > 1000 * scale.min ? "1" : "125";
    scale.ticks = scale.ticks.filter((tick) => steps.includes(tick.value.toExponential(0)[0]));
  };
  return titled(title, {type: "logarithmic", afterBuildTicks, ticks: {callback: spell}});
}

const linearScale = (title, spell) =>
  titled(title, {beginAtZero: true, ticks: {callback: spell, maxTicksLimit: 7}});

// Each point of a dataset has `about`, the lines of its tooltip, and may have a `heading`.
const tooltip = {
  callbacks: {title: ([item]) => item.raw.heading, label: (item) => item.raw.about},
};

// Draws a line from each point's `low` to its `high`.
const spreadPlugin = {
  id: "spread",
  afterDatasetDraw({ctx, scales, data}, {meta, index}) {
    const dataset = data.datasets[index];
    ctx.save();
    ctx.strokeStyle = meta.type === "bar" ? themeColour("--muted") : dataset.borderColor;
    ctx.lineWidth = 1.25;
    ctx.beginPath();
    meta.data.forEach(({x}, i) => {
      const {low, high} = dataset.data[i];
      if (!(high > low)) return;
      const ends = [low, high].map((value) => scales.y.getPixelForValue(value));
      ctx.moveTo(x, ends[0]);
      ctx.lineTo(x, ends[1]);
      for (const y of ends) {
        ctx.moveTo(x - 3, y);
        ctx.lineTo(x + 3, y);
      }
    });
    ctx.stroke();
    ctx.restore();
  },
};

// Draws a labelled upright line at each {x, text} that is within the chart.
const marksPlugin = (marks) => ({
  id: "marks",
  beforeDatasetsDraw({ctx, scales, chartArea}) {
    ctx.save();
    ctx.strokeStyle = ctx.fillStyle = themeColour("--muted");
    ctx.font = `11px ${Chart.defaults.font.family}`;
    ctx.textAlign = "center";
    ctx.setLineDash([2, 3]);
    for (const mark of marks.filter(({x}) => x >= scales.x.min && x <= scales.x.max)) {
      const x = scales.x.getPixelForValue(mark.x);
      const half = ctx.measureText(mark.text).width / 2;
      ctx.beginPath();
      ctx.moveTo(x, chartArea.top);
      ctx.lineTo(x, chartArea.bottom);
      ctx.stroke();
      ctx.fillText(mark.text, Math.min(x, chartArea.right - half), chartArea.top - 6);
    }
    ctx.restore();
  },
});
