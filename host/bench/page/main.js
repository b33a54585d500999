// Puts the page together. A section takes the filtered model, and is false if it has nothing to
// show.

let model;

const sectionList = () =>
  [{id: "findings", title: "Findings", section: findingsSection},
   {id: "sweeps", title: "Sweeps", section: sweepsSection},
   {id: "map", title: "Who wins where", section: mapSection},
   {id: "engines", title: "Other engines", section: enginesSection},
   {id: "phases", title: "Phases", section: phasesSection},
   {id: "floor", title: "Floor", section: floorSection},
   {id: "scaling", title: "Scaling", section: scalingSection},
   {id: "filters", title: "Runtime filters", section: filtersSection},
   {id: "plans", title: "Spark's plans", section: plansSection},
   {id: "across", title: "Side by side", section: acrossSection},
   {id: "history", title: "History", section: historySection},
   {id: "cases", title: "Cases", section: casesSection},
   {id: "skipped", title: "Skipped", section: skippedSection},
   {id: "machines", title: "Machines", section: machinesSection},
];

const part = (id) => document.getElementById(id);

function summary({cases, skipped, machines, runs}) {
  const days = unique(runs.filter((run) => run.date).map((run) => day(run.date).slice(0, 10)));
  return joined([
    `${plural(cases.length, "validated case")} of ${
      plural(distinct(cases, (c) => c.workload), "workload")}`,
    skipped.length > 0 && `${count(skipped.length)} skipped`,
    machines.length > 1 ? plural(machines.length, "machine") : machines[0].name,
    days.length > 1 ? `${days[0]} to ${days.at(-1)}` : days[0],
  ]);
}

function draw(filter) {
  const view = {
    cases: filter(model.cases),
    timings: filter(model.timings),
    skipped: filter(model.skipped),
  };
  const sections =
    sectionList().map(
                   ({id, title, section}) => ({id, title, content: section(view)})
    ).filter(({content}) => content);
  fill(part("contents"), sections.map(({id, title}) => element("a", {href: `#${id}`}, title)));
  fill(
    part("sections"),
    view.cases.length === 0 &&
      element("h2", model.cases.length ? "No timed case passes the filters" : "No case was timed"),
    sections.map(({id, title, content}) => element("section", {id}, element("h2", title), content))
  );
  syncCharts();
}

document.addEventListener("DOMContentLoaded", () => {
  model = readModel(JSON.parse(part("data").textContent));
  orderStrategies(model.timings);
  fill(part("summary"), summary(model));
  fill(part("alerts"), model.wrong.length > 0 && wrongAlert(model.wrong), warningAlert(model));
  const redraw = () => draw(filter);
  const filter = addControls(part("controls"), [...model.cases, ...model.skipped], redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  redraw();
});
