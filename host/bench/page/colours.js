// A strategy or an engine has one colour and one marker on the whole page, however it is filtered.

const STRATEGIES = [
  "broadcast-hash",
  "shuffle-hash",
  "sort-merge",
  "nested-loop",
  "cartesian",
  "auto",
  "spark",
  "range",
];
const MARKERS = ["circle", "rect", "triangle", "rectRot", "rectRounded", "crossRot", "star"];
const OTHER_COLOURS = 6;  // in style.css

// The built-in strategies, and then plug-ins and other engines by name.
const strategyOrder = new Map();

function orderStrategies(cases) {
  const names = sortBy(unique(cases.flatMap((c) => [c.strategy, c.ran])), String);
  for (const name of unique([...STRATEGIES, ...names])) strategyOrder.set(name, strategyOrder.size);
}

function colourVariable(strategy) {
  const other = strategyOrder.get(strategy) - STRATEGIES.length;
  return other < 0 ? `--${strategy}` : `--other-${other % OTHER_COLOURS}`;
}

const markerOf = (strategy) => MARKERS[strategyOrder.get(strategy) % MARKERS.length];
const inStrategyOrder = (cases) => sortBy(cases, (c) => strategyOrder.get(c.strategy));

// The style attributes of an element that takes a strategy's colour.
const tinted = (strategy) => ({"--colour": `var(${colourVariable(strategy)})`});

// A canvas cannot follow a variable.
const themeColour = (variable) =>
  getComputedStyle(document.documentElement).getPropertyValue(variable).trim();
