// Each machine's description, and the files that came from it.

function processorFacts(t) {
  const counted = (field, noun) => t[field] > 0 && plural(t[field], noun);
  const cache = (level) => t[`l${level}_bytes`] > 0 && `L${level} ${bytes(t[`l${level}_bytes`])}`;
  const parts = [
    ["packages", "package"],
    ["numa_nodes", "NUMA node"],
    ["cores", "core"],
    ["hardware_threads", "hardware thread"],
  ];
  return {
    Processor: [joined(parts.map(([field, noun]) => counted(field, noun)), ", ")],
    Caches: [joined([1, 2, 3].map(cache), ", ")],
    Memory: [bytes(t.memory_bytes)],
  };
}

function deviceFact(d) {
  const units = asNumber(d.compute_units) > 0 && plural(d.compute_units, "compute unit");
  const driver = joined([asText(d.platform), asText(d.driver)], " ");
  return `${asText(d.backend)}: ${
    joined([asText(d.name), units, bytes(d.memory_bytes), driver], ", ")}`;
}

function machineFacts({topology, runs}) {
  const contexts = sortBy(runs, (run) => -run.date).map((run) => run.context);
  const each = (spell) => unique(contexts.flatMap(spell));
  const fields = (object, ...names) => joined(names.map((name) => asText(object?.[name])), " ");
  const ceilings = Object(contexts.find((context) => context.ceilings)?.ceilings);
  const copy = rate(ceilings.copy_bytes_per_second);
  const reads = asList(ceilings.random_reads
  ).map((r) => `${rate(r?.reads_per_second)}/s in ${bytes(r?.array_bytes)}`);
  const engine = (c) =>
    joined([fields(c.engine, "name", "version"), fields(c.engine, "settings")], ": ");
  return {
    MPI: each((c) => (c.mpi ? `${asText(c.mpi.library)}; what follows is of rank 0` : "")),
    ...processorFacts(topology),
    "Copy rate": [copy && `${copy}B/s, read plus written`],
    "Random reads": [reads.join(", ")],
    "Instruction sets": each((c) => asList(c.isas).map(asText).join(", ")),
    Devices: each((c) => asList(c.devices).map(Object).map(deviceFact)),
    "Huge pages": each((c) => asText(c.huge_pages)),
    Compiler: each((c) => fields(c, "compiler", "flags")),
    "Other engines": each(engine),
    Topology: [topology.hwloc],
  };
}

function machineCard(machine) {
  const facts =
    Object.entries(machineFacts(machine))
      .filter(([, lines]) => lines.some(Boolean))
      .map(
        ([title, lines]) =>
          [element("dt", title), element("dd", lines.map((line) => line && element("div", line)))]
      );
  const columns = [
    proseColumn("File", (run) => run.path),
    textColumn("Date (UTC)", (run) => day(run.date)),
    textColumn("Host", (run) => asText(run.context.host_name)),
    textColumn("Commit", (run) => run.commit),
    numberColumn("Cases", (run) => run.cases.length, count),
  ];
  return card(machine.name, element("dl", facts), table(machine.runs, columns, 8));
}

const machinesSection = () => explained(
  "Files with the same processor, core counts and caches are one machine.",
  sideBySide(model.machines.map(machineCard))
);
