// What workloads and methods are called.

const setting = (c, axis) => `${axis} ${spellValue(axis, valueOf(c, axis))}`;

// As in "inner 4M × 1M, zipf 1.25", without the axes that a chart runs along.
function workloadName(c, along = []) {
  const sizes =
    SIZES.map((axis) => along.includes(axis) ? "n" : spellValue(axis, valueOf(c, axis)));
  const type = along.includes("type") ? "" : `${valueOf(c, "type")} `;
  const rest = c.settings.map(
                           ([axis]) => axis
  ).filter((axis) => isWorkload(axis) && !isSize(axis) && axis !== "type" && !along.includes(axis));
  return [type + sizes.join(" × "), ...rest.map((axis) => setting(c, axis))].join(", ");
}

const countOf = (axis, n) => plural(n, axis.slice(0, -1));

// One thread for each core goes without saying.
function resourceName(c, along = []) {
  const usual = (axis) =>
    isDefault(c, axis) || (axis === "threads" && valueOf(c, axis) === c.machine.topology.cores);
  return RESOURCES.filter((axis) => !along.includes(axis) && !usual(axis))
    .map((axis) => countOf(axis, valueOf(c, axis)))
    .join(", ");
}

// The parts of a method besides its strategy and filter that are not at their defaults.
function variantName(c, along = []) {
  return c.settings
    .filter(([axis]) => isMethod(axis) && !["strategy", "filter", ...along].includes(axis))
    .map(([axis]) => (axis === "backend" ? c.backend : setting(c, axis)))
    .join(", ");
}

const joined = (parts, between = " · ") => parts.filter(Boolean).join(between);

// What was asked for, as in "shuffle-hash + bloom, scalar".
function methodName(c, along = []) {
  const asked = valueOf(c, "filter");
  const filter = isDefault(c, "filter") ? "" : ` + ${asked === "none" ? "no filter" : asked}`;
  return joined([c.strategy + filter, variantName(c, along)], ", ");
}

// What ran: for `auto` and `spark`, their choice.
function ranName(c) {
  return joined(
    [c.ran + (c.ranFilter === "none" ? "" : ` + ${c.ranFilter}`), variantName(c)], ", "
  );
}

// Names a group of cases by what they share, and by their machine if the report has several.
function sliceName(cases, along = []) {
  const [c] = cases;
  const labels = unique(cases.map((each) => each.label));
  return joined([
    labels.length === 1 && c.label,
    workloadName(c, along),
    resourceName(c, along),
    model.machines.length > 1 && c.machine.name,
  ]);
}
