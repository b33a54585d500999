// Other engines beside joinbench, on the same workload, machine and threads.

// `peers` has the fastest first.
function peerContests(cases) {
  return contests(cases)
    .map((contest) => ({contest, peers: contest.filter((c) => c.engine)}))
    .filter(({contest, peers}) => peers.length && peers.length < contest.length)
    .map(({contest, peers}) => ({peers, own: counterpart(peers[0], contest)}));
}

function enginesSection({cases}) {
  const rows = peerContests(cases);
  if (!rows.length) return false;
  const engines = sortBy(unique(rows.flatMap(({peers}) => peers.map((c) => c.engine))), String);
  const peerOf = (engine) => (row) => row.peers.find((c) => c.engine === engine);
  const rivals = ({own, peers}) => [own, ...peers];
  const ownRemark = (c) => `${duration(c.time)} · ${ranName(c)}`;
  const peerRemark = (c, {own}) => `${duration(c.time)} · ${times(c.time / own.time)} the time`;
  const summed = (engine) => {
    const leads = rows.filter(peerOf(engine)).map((row) => peerOf(engine)(row).time / row.own.time);
    return headline(
      [swatch(engine), `${times(geometricMean(leads))} as fast`],
      `as ${engine}, over ${plural(leads.length, "case")}`
    );
  };
  const columns = [
    workloadColumn(({own}) => own),
    machineColumn(({own}) => own),
    throughputColumn("joinbench", ({own}) => own, rivals, ownRemark),
    ...engines.map((engine) => throughputColumn(engine, peerOf(engine), rivals, peerRemark)),
  ];
  return explained(
    "Input rows per second with the same workload, machine and threads. The means are geometric.",
    element("div.headlines", engines.map(summed)), card("", table(rows, columns))
  );
}
