// The fastest strategy for each workload on each machine, under a few figures that sum them up.

// One for each workload and machine, with the resources that made it fastest.
function findings(cases) {
  const all = contests(cases).filter((contest) => ours(contest).length);
  const same = groups(all, ([c]) => c.machine.id + c.workload);
  const found = same.map((options) => {
    const [contest] = sortBy(options, (option) => ours(option)[0].time);
    const peer = contest.find((c) => c.engine);
    return {...podium(contest), contest, peer, against: peer && counterpart(peer, contest)};
  });
  return groups(found, ({first}) => first.workload).flat();
}

const comparesStrategies = (cases) =>
  distinct(cases, (c) => c.strategy) > 1 && distinct(cases, (c) => c.ran) > 1;

function winsHeadline(found) {
  const contested = found.filter(({contest}) => comparesStrategies(ours(contest)));
  const [most, ...rest] = sortBy(groups(contested, ({first}) => first.ran), (wins) => -wins.length);
  if (!most) return false;
  const others = rest.slice(0, 3).map((wins) => `${wins[0].first.ran} wins ${count(wins.length)}`);
  const {ran} = most[0].first;
  const text = `is fastest in ${count(most.length)} of ${
    plural(contested.length, "comparison")} of strategies`;
  return headline([swatch(ran), ran], joined([text, ...others], "; "));
}

function peakHeadline(found) {
  const [peak] = sortBy(found.map(({first}) => first).filter((c) => c.rate > 0), (c) => -c.rate);
  return (
    peak &&
    headline(
      `${rate(peak.rate)} rows/s`,
      `is the highest throughput, by ${ranName(peak)} on ${sliceName([peak])}`
    )
  );
}

// `auto` is held against the named strategies on its own back end, which it does not choose.
function autoHeadline(found) {
  const losses = found.flatMap(({contest}) => {
    const auto = contest.find((c) => c.strategy === "auto");
    const best = auto && ours(contest).find((c) => !isPlanner(c) && c.backend === auto.backend);
    return best ? [auto.time / best.time] : [];
  });
  if (!losses.length) return false;
  const text = `the time of the best named strategy, in geometric mean over ${
    plural(losses.length, "workload")}`;
  return headline(
    `auto: ${times(geometricMean(losses))}`, `${text}; at worst ${times(largest(losses))}`
  );
}

function peersHeadline(cases) {
  const leads = peerContests(cases).map(({own, peers}) => peers[0].time / own.time);
  const text =
    `as the fastest other engine, in geometric mean over ${plural(leads.length, "case")}`;
  const least = sortBy(leads, Number)[0];
  return (
    leads.length > 0 &&
    headline(`${times(geometricMean(leads))} as fast`, `${text}; at least ${times(least)}`)
  );
}

function findingsColumns(found) {
  const most = largest(found.map(({first}) => first.rate || 0));
  const lag = ({first, second}) => second && second.time / first.time;
  const lead = ({peer, against}) => peer && peer.time / against.time;
  return [
    workloadColumn(({first}) => first),
    machineColumn(({first}) => first),
    textColumn("Fastest", ({first}) => ranName(first), ({first}) => chosenTag(first)),
    textColumn(
      "Rows per second", ({first}) => first.rate,
      ({first}) => meter(rate(first.rate), first.rate / most, first.ran)
    ),
    numberColumn("Time", ({first}) => first.time, duration),
    textColumn(
      "Runner-up", lag,
      (row) =>
        [ranTag(row.second),
         note(`${times(lag(row))} the time${row.close ? ", within the spread" : ""}`)]
    ),
    textColumn(
      "Other engines", lead,
      (row) =>
        [ranTag(row.peer),
         note(`${times(lead(row))} ${
           row.against === row.first ? "the" : `${row.against.strategy}'s`} time`)]
    ),
  ];
}

function findingsSection({cases}) {
  const found = findings(cases);
  if (!found.length) return false;
  const headlines = [
    peersHeadline(cases),
    winsHeadline(found),
    autoHeadline(found),
    peakHeadline(found),
  ];
  return explained(
    "The fastest way that each workload was joined. Sizes are left × right rows.",
    element("div.headlines", headlines), card("", table(found, findingsColumns(found), 10))
  );
}
