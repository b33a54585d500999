// What Spark's rules chose, and what that cost.

function plansSection({cases}) {
  const rows = contests(ours(cases))
                 .flatMap(
                   (contest) => contest.filter(
                                         (c) => c.plan
                   ).map((c) => ({c, loss: contest.length > 1 ? c.time / contest[0].time : NaN}))
                 );
  const spell = (plan) => [asText(plan?.strategy),
                           plan?.build && `building the ${asText(plan.build)}`,
                           plan?.pruned && `${asText(plan.filter)} filter`,
                           plan?.splits_skew && "skew split",
  ].filter(Boolean).join(", ");
  const columns = [
    workloadColumn(({c}) => c),
    machineColumn(({c}) => c),
    methodColumn(({c}) => c),
    proseColumn("First plan", ({c}) => spell(c.plan.first)),
    proseColumn("Final plan", ({c}) => spell(c.plan.final)),
    proseColumn("Reason", ({c}) => asText(c.plan.why)),
    numberColumn("Time", ({c}) => c.time, duration),
    numberColumn("Over the best", ({loss}) => loss, times),
  ];
  return explained(
    "The plan that Spark's rules make, and the one that ran after adaptive planning.",
    rows.length > 0 && card("", table(rows, columns, 10))
  );
}
