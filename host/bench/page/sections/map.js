// Which strategy wins, over the build side's size and the match rate.

const MAP_AXES = ["right-rows", "match"];

function mapCell(contest) {
  if (!contest) return element("td");
  const {first, second, close} = podium(contest);
  const title = contest.map((c) => `${methodName(c)}: ${duration(c.time)}`).join("\n");
  const lead = second && `${times(second.time / first.time)}${close ? ", close" : ""}`;
  return element(
    close ? "td.won.close" : "td.won", {title, style: tinted(first.ran)}, ranName(first), note(lead)
  );
}

function winnerMap(slice) {
  const [sizes, matches] =
    MAP_AXES.map((axis) => sortBy(unique(slice.map((c) => valueOf(c, axis))), Number));
  const at = new Map(contests(slice
  ).map((cases) => [String(MAP_AXES.map((axis) => valueOf(cases[0], axis))), cases]));
  const heading = (scope, text) => element("th", {scope}, text);
  const row = (size) => element(
    "tr", heading("row", spellValue("right-rows", size)),
    matches.map((match) => mapCell(at.get(String([size, match]))))
  );
  const head = element(
    "tr", heading("col", "right rows"),
    matches.map((match) => heading("col", `${short(100 * match)}% match`))
  );
  return element(
    "div.scroll",
    element(
      "table.map", {style: {"--columns": matches.length}}, element("thead", head),
      element("tbody", sizes.map(row))
    )
  );
}

function mapSection({cases}) {
  // A grid has a choice of methods in two rows that each have two cells.
  const isGrid = (slice) => {
    const contested = contests(slice).filter((contest) => contest.length > 1);
    return (
      groups(contested, ([c]) => valueOf(c, "right-rows")).filter((row) => row.length > 1).length >
      1
    );
  };
  const grids = sortBy(slices(ours(cases), ...MAP_AXES).filter(isGrid), (slice) => -slice.length);
  return explained(
    "The fastest method by build size and match rate, and its lead over the runner-up. " +
      "A faint cell's lead is within the spread.",
    grids.length > 0 && chooser("", grids, (slice) => sliceName(slice, MAP_AXES), winnerMap)
  );
}
