// What the axes of a case mean. Each has one of three roles:
//   workload  which join is asked for. So is any axis that this joinbench does not know.
//   resource  how much of the machine it gets.
//   method    how it is done. Only cases that differ in nothing else compete.

const SIZES = ["left-rows", "right-rows"];
const RESOURCES = ["threads", "ranks"];
const AXES = new Map([["ranks", {fallback: 1, method: false}]]);

const isSize = (axis) => SIZES.includes(axis);
const isResource = (axis) => RESOURCES.includes(axis);
const isMethod = (axis) => !isResource(axis) && Boolean(AXES.get(axis)?.method);
const isWorkload = (axis) => !isResource(axis) && !isMethod(axis);

// A file from before an axis existed has it at its default.
const valueOf = (c, axis) => c.axes.get(axis) ?? AXES.get(axis)?.fallback;

function isDefault(c, axis) {
  const value = valueOf(c, axis);
  if (axis === "filter" && value === "none") return !isPlanner(c);
  return value === AXES.get(axis)?.fallback || (axis === "backend" && value === c.run.bestIsa);
}

// Equal for cases that agree on the axes that pass the test.
function keyOf(c, test) { return JSON.stringify(c.settings.filter(([axis]) => test(axis))); }

const isPlanner = (c) => c.strategy === "auto" || c.strategy === "spark";
const fastestFirst = (cases) => sortBy(cases, (c) => c.time);
const ours = (cases) => cases.filter((c) => !c.engine);

// A contest is the cases of one workload with the same share of the same machine.
const contests = (cases) => groups(cases, (c) => c.contest).map(fastestFirst);

// The groups of cases that differ only in their method and along some axes.
function slices(cases, ...along) {
  const held = (axis) => !isMethod(axis) && !along.includes(axis);
  return groups(cases, (c) => c.machine.id + keyOf(c, held));
}

// The fastest of our cases, and the fastest that ran another strategy or else in another way.
function podium(contest) {
  const [first, ...rest] = ours(contest);
  const way = (c) => `${c.ranFilter} ${c.backend}`;
  const second = rest.find((c) => c.ran !== first.ran) ?? rest.find((c) => way(c) !== way(first));
  return {first, second, close: Boolean(second) && second.low <= first.high};
}

// The case of ours that another engine is compared with: the same one, or else the fastest.
function counterpart(peer, contest) {
  return ours(contest).find((c) => c.name === peer.name) ?? ours(contest)[0];
}
