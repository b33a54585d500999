// Reads the embedded runs into machines and cases. Whatever a file holds, each field has its type.

const asText = (value) =>
  typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
const asNumber = (value) => (typeof value === "number" ? value : NaN);
const asList = (value) => (Array.isArray(value) ? value : []);

function readTopology(saved) {
  const numbers = Object.entries(saved).map(([field, value]) => [field, asNumber(value)]);
  return {...Object.fromEntries(numbers), model: asText(saved.model), hwloc: asText(saved.hwloc)};
}

// Runs on the same processor are of one machine, whatever their host names and devices.
function machineOf(context, machines) {
  const t = readTopology(Object(context.topology));
  // A rank sees only its own cores, whose number varies with the number of ranks.
  const size = context.mpi ? "MPI" : [t.packages, t.cores, t.hardware_threads];
  const key = JSON.stringify([t.model, size, t.l2_bytes, t.l3_bytes]);
  if (!machines.has(key)) {
    const cores = context.mpi ? " under MPI" : t.cores > 0 ? `, ${plural(t.cores, "core")}` : "";
    const base = (t.model || "unknown CPU") + cores;
    const twins = [...machines.values()].filter((m) => m.base === base).length;
    const name = twins ? `${base} (${twins + 1})` : base;
    machines.set(key, {id: machines.size, base, name, topology: t, runs: []});
  }
  return machines.get(key);
}

// What `cpu` or `opencl` came to. A GPU has its name, since one processor may be run with several.
function backendOf(saved, {context, bestIsa}) {
  const ran = asText(saved.chosen?.backend) || asText(saved.case?.backend) || "cpu";
  const devices = asList(context.devices).map(Object);
  const device = ran === "opencl" ? (devices.find((d) => !d.cpu) ?? devices[0]) :
                                    devices.find((d) => d.backend === ran);
  if (device) return asText(device.backend) + (device.cpu ? "" : ` ${asText(device.name)}`);
  return ran === "cpu" ? bestIsa : ran;
}

function readIdentity(saved, run) {
  const given = Object.entries(Object(saved.case)).filter(([, value]) => value !== null);
  const axes = new Map(given.map(([axis, v]) => [axis, typeof v === "number" ? v : asText(v)]));
  const {engine, machine} = run;
  const strategy = engine || asText(axes.get("strategy"));
  const backend = backendOf(saved, run);
  axes.set("strategy", strategy).set("backend", backend);
  const c = {run, engine, machine, axes, strategy, backend};
  c.name = asText(saved.name);
  c.label = asText(saved.label);
  c.settings = [...axes].filter(([axis]) => !isDefault(c, axis)).sort();
  c.workload = keyOf(c, isWorkload);
  c.method = keyOf(c, isMethod);
  c.contest = machine.id + keyOf(c, (axis) => !isMethod(axis));
  c.identity = c.contest + c.method;
  return c;
}

function readCase(saved, run) {
  const c = readIdentity(saved, run);
  const [low, time, high] = saved.quartiles ?? [];
  const inputRows = (asNumber(saved.items_per_second) * saved.real_time) / 1000;
  return Object.assign(c, {
    wrong: saved.wrong,
    unstable: saved.unstable === true,
    repetitions: saved.repetitions,
    low,
    time,
    high,
    inputRows,
    rate: (1000 * inputRows) / time,
    floor: asNumber(saved.floor_time) / time,
    cold: asNumber(saved.cold_time),
    rows: asNumber(saved.rows),
    ran: c.engine || asText(saved.chosen?.strategy) || c.strategy,
    ranFilter: asText(saved.chosen?.filter) || "none",
    plan: saved.spark,
    phasedTime: saved.real_time,
    phases: new Map(Object.entries(Object(saved.phases)).filter(([, ms]) => asNumber(ms) > 0)),
    inputBytes: asNumber(saved.input_bytes),
    peakBytes: asNumber(saved.peak_bytes),
    sentBytes: asNumber(saved.sent_bytes),
    prunedRows: asNumber(saved.pruned_rows),
    falsePositives: asNumber(saved.false_positive_rate),
  });
}

function readRun({path, context, cases, skipped}, index, machines) {
  const run = {
    path: path ?? `file ${index + 1}`,
    context,
    machine: machineOf(context, machines),
    engine: asText(context.engine?.name),
    bestIsa: asText(asList(context.isas).at(-1)) || "cpu",
    commit: asText(context.commit),
    date: Date.parse(asText(context.date)) || 0,
    warnings: asList(context.warnings).map(asText),
  };
  run.machine.runs.push(run);
  run.cases = cases.map((saved) => readCase(saved, run));
  run.skipped = skipped.map(Object
  ).map((saved) => ({...readIdentity(saved, run), reason: asText(saved.reason)}));
  return run;
}

function readModel(data) {
  for (const axis of data.axes) AXES.set(axis.name, axis);
  const machines = new Map();
  const runs = sortBy(data.runs.map((run, i) => readRun(run, i, machines)), (run) => run.date);
  const every = runs.flatMap((run) => run.cases);
  const attempted = new Set(every.map((c) => c.identity));
  const newest = (cases) => groups(cases, (c) => c.identity).map((same) => same.at(-1));
  return {
    runs,
    machines: [...machines.values()],
    wrong: every.filter((c) => c.wrong),
    // Every timing, oldest first; and the newest of each case, unless that was wrong.
    timings: every.filter((c) => !c.wrong),
    cases: newest(every).filter((c) => !c.wrong),
    skipped: newest(runs.flatMap((run) => run.skipped)).filter((c) => !attempted.has(c.identity)),
  };
}
