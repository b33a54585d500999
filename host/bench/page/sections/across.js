// Machines side by side.

function acrossSection({cases}) {
  const bestOnEach = (same) => groups(fastestFirst(same), (c) => c.machine).map(([best]) => best);
  const rows =
    groups(ours(cases), (c) => c.workload).map(bestOnEach).filter((row) => row.length > 1);
  const remark = (c, [best]) => joined([
    ranName(c),
    resourceName(c),
    c === best ? "fastest" : `${times(c.time / best.time)} the time`,
  ]);
  const column = (machine) => throughputColumn(
    machine.name, (row) => row.find((c) => c.machine === machine), (row) => row, remark
  );
  return explained(
    "Each machine's best, in input rows per second, on the workloads that several of them ran.",
    rows.length > 0 &&
      card("", table(rows, [workloadColumn(([c]) => c, RESOURCES), ...model.machines.map(column)]))
  );
}
