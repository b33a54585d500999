// What Spark's rules chose, and what that cost.

function plansSection({ cases }) {
  const rows = contests(ours(cases)).flatMap((contest) =>
    contest
      .filter((c) => c.plan)
      .map((c) => ({ c, loss: contest.length > 1 ? c.time / contest[0].time : NaN })),
  );
  const planColumn = (title, field) => proseColumn(title, ({ c }) => asText(c.plan[field]));
  const columns = [
    workloadColumn(({ c }) => c),
    machineColumn(({ c }) => c),
    methodColumn(({ c }) => c),
    planColumn("First plan", "first"),
    planColumn("Final plan", "final"),
    planColumn("Reason", "reason"),
    numberColumn("Time", ({ c }) => c.time, duration),
    numberColumn("Over the best", ({ loss }) => loss, times),
  ];
  return explained(
    "The plan that Spark's rules make, and the one that ran after adaptive planning.",
    rows.length > 0 && card("", table(rows, columns, 10)),
  );
}
