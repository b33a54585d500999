// Where the time goes. Phases are shades of slate, since colours belong to the strategies.

const PHASES = [
  "upload",
  "prepare",
  "filter",
  "exchange",
  "partition",
  "sort",
  "build",
  "probe",
  "finish",
  "download",
];
const UNACCOUNTED = "other";
const VISIBLE_SHARE = 0.005;

// A case's phases in their order, with the time that none of them covers.
function phasesOf(c) {
  const all = new Map(c.phases);
  all.set(UNACCOUNTED, (all.get(UNACCOUNTED) ?? 0) + c.phasedTime - sum([...c.phases.values()]));
  return new Map([...all].filter(([, ms]) => ms > VISIBLE_SHARE * c.phasedTime));
}

function phaseShade(phase, phases) {
  const lightness = 86 - (56 * phases.indexOf(phase)) / Math.max(phases.length - 1, 1);
  return {"--colour": `hsl(218 18% ${lightness}%)`, color: lightness > 52 ? "#10141b" : "#fff"};
}

function phaseBars(contest) {
  const present = unique(contest.flatMap((c) => [...phasesOf(c).keys()]));
  const phases = unique([...PHASES, ...present]).filter((phase) => present.includes(phase));
  const longest = largest(contest.map((c) => c.phasedTime));
  const stack = (c) => {
    const spent = phasesOf(c);
    const segment = (phase) => {
      const share = spent.get(phase) / c.phasedTime;
      const title = `${phase}: ${duration(spent.get(phase))}, ${percent(share)}`;
      return element(
        "span", {title, style: {...phaseShade(phase, phases), flex: 1000 * share}},
        element("b", phase)
      );
    };
    const width = `${(100 * c.phasedTime) / longest}%`;
    return element(
      "div.stack", {style: {width}}, phases.filter((phase) => spent.has(phase)).map(segment)
    );
  };
  const phaseColumn = (phase) => numberColumn(
    element("span.method", element("span.swatch", {style: phaseShade(phase, phases)}), phase),
    (c) => phasesOf(c).get(phase), duration
  );
  return table(contest, [
    methodColumn((c) => c),
    numberColumn("Time", (c) => c.phasedTime, duration),
    {...textColumn("", (c) => c.phasedTime, stack), style: ".wide"},
    ...phases.map(phaseColumn),
  ]);
}

function phasesSection({cases}) {
  const found = sortBy(contests(cases.filter((c) => c.phases.size)), (contest) => -contest.length);
  return explained(
    "The time of each step, in the repetition with the median time.",
    found.length > 0 && chooser("", found, (contest) => sliceName(contest), phaseBars)
  );
}
