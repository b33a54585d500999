// How a method is drawn: its strategy's colour and marker, and a dash or hatching that tells it
// from other methods of that strategy.

const DASHES = [[], [7, 4], [2, 3], [9, 3, 2, 3], [13, 5], [2, 7]];

function hatching(colour, variant) {
  if (!variant) return colour;
  const size = 3 + 3 * Math.ceil(variant / 2);
  const tile = element("canvas", {width: size, height: size}).getContext("2d");
  tile.fillStyle = colour;
  tile.fillRect(0, 0, ...(variant % 2 ? [size, 2] : [2, size]));
  const pattern = tile.createPattern(tile.canvas, "repeat");
  pattern.setTransform(new DOMMatrix().rotate(-45));
  return pattern;
}

function seriesStyle(strategy, variant, bars) {
  const colour = themeColour(colourVariable(strategy));
  return {
    borderColor: colour,
    backgroundColor: bars ? hatching(colour, variant) :
      variant             ? themeColour("--card") :
                            colour,
    borderWidth: bars ? 1 : 2,
    borderDash: DASHES[variant % DASHES.length],
    pointStyle: markerOf(strategy),
    pointRadius: 4,
    pointHitRadius: 8,
    pointBorderWidth: 1.5,
    maxBarThickness: 40,
  };
}

function legendSample(dataset, bars) {
  const ctx = element("canvas", {width: 60, height: 28}).getContext("2d");
  ctx.scale(2, 2);
  ctx.strokeStyle = dataset.borderColor;
  ctx.fillStyle = dataset.backgroundColor;
  ctx.lineWidth = dataset.borderWidth;
  if (bars) {
    ctx.rect(8, 1, 21, 12);
    ctx.fill();
    ctx.stroke();
    return ctx.canvas;
  }
  ctx.setLineDash(dataset.borderDash);
  ctx.moveTo(0, 7);
  ctx.lineTo(30, 7);
  ctx.stroke();
  ctx.setLineDash([]);
  const point = {pointStyle: dataset.pointStyle, radius: dataset.pointRadius, borderWidth: 1};
  Chart.helpers.drawPoint(ctx, point, 15, 7);
  return ctx.canvas;
}

// Each entry hides or shows its series.
function legend(datasets, bars, frame) {
  const toggle = (index) => (event) => {
    const drawn = Chart.getChart(frame.firstChild);
    const visible = !drawn.isDatasetVisible(index);
    event.currentTarget.ariaPressed = String(visible);
    drawn.setDatasetVisibility(index, visible);
    drawn.update();
  };
  const entry = (dataset, i) => element(
    "button", {"aria-pressed": true, onclick: toggle(i)}, legendSample(dataset, bars), dataset.label
  );
  return element("div.legend", datasets.map(entry));
}
