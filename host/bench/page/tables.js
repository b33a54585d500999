// Tables that sort by any column and show a page of rows at a time.
//
// A column is {title, cell(row), key(row), style}. It sorts by `key`, and is left out when no row
// has one.

const MORE_ROWS = 200;

const hasKey = (key) => (typeof key === "number" ? Number.isFinite(key) : Boolean(key));
const textColumn = (title, key, cell = key) => ({title, key, cell, style: ".text"});
const proseColumn = (title, key, cell = key) => ({title, key, cell, style: ".prose"});

function numberColumn(title, key, spell) {
  return {title, key, cell: (row) => spell(key(row)), style: ".number"};
}

function workloadColumn(caseOf, along = []) {
  const details = (c) => joined([workloadName(c), resourceName(c, along)]);
  const cell = (c) =>
    c.label ? [c.label, note(details(c))] : [workloadName(c), note(resourceName(c, along))];
  const key = (c) => joined([c.label, ...SIZES.map((axis) => valueOf(c, axis)), c.workload]);
  return proseColumn("Workload", (row) => key(caseOf(row)), (row) => cell(caseOf(row)));
}

function machineColumn(caseOf) {
  const name = (row) => model.machines.length > 1 && caseOf(row).machine.name;
  const twoLines = (row) => name(row).split(/, (?=[^,]*$)/);
  const cell = (row) => [twoLines(row)[0], note(twoLines(row)[1])];
  return {title: "Machine", key: name, cell, style: ".machine"};
}

const methodColumn = (caseOf) =>
  textColumn("Method", (row) => methodName(caseOf(row)), (row) => askedTag(caseOf(row)));

function sortedRows(rows, column, descending) {
  const keyed = sortBy(rows.filter((row) => hasKey(column.key(row))), column.key);
  return [
    ...(descending ? keyed.reverse() : keyed),
    ...rows.filter((row) => !hasKey(column.key(row))),
  ];
}

function table(rows, allColumns, limit = 15) {
  const columns = allColumns.filter((column) => rows.some((row) => hasKey(column.key(row))));
  const body = element("tbody");
  const more = element("button.more", {onclick: () => show(rows, limit + MORE_ROWS)});
  const headings = columns.map(
    (column) =>
      element(`th${column.style}`, element("button", {onclick: () => sort(column)}, column.title))
  );

  function show(newRows, newLimit) {
    [rows, limit] = [newRows, newLimit];
    const cell = (row, column) => element(
      `td${column.style}`, {"data-title": headings[columns.indexOf(column)].textContent},
      hasKey(column.key(row)) && column.cell(row)
    );
    fill(body, rows.slice(0, limit).map((row) => element("tr", columns.map((c) => cell(row, c)))));
    more.hidden = rows.length <= limit;
    fill(more, !more.hidden && `Show more: ${count(limit)} of ${count(rows.length)} rows`);
  }

  function sort(column) {
    const heading = headings[columns.indexOf(column)];
    const descending = heading.ariaSort === "ascending";
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = descending ? "descending" : "ascending";
    show(sortedRows(rows, column, descending), limit);
  }

  show(rows, limit);
  const head = element("thead", element("tr", headings));
  return [element("div.scroll", element("table.listing", head, body)), more];
}

// A column of throughputs, as bars against the largest of `rivalsOf(row)`.
function throughputColumn(title, caseOf, rivalsOf, remark) {
  return textColumn(title, (row) => caseOf(row)?.rate, (row) => {
    const c = caseOf(row);
    const most = largest(rivalsOf(row).map((rival) => rival.rate || 0));
    return [meter(rate(c.rate), c.rate / most, c.ran), note(remark(c, row)), unstableFlag(c)];
  });
}
