// Lists and averages. Keys may come from files, so they go in Maps and never in objects.

const unique = (list) => [...new Set(list)];
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const geometricMean = (numbers) => Math.exp(sum(numbers.map(Math.log)) / numbers.length);
const distinct = (list, keyOf) => new Set(list.map(keyOf)).size;

function median(numbers) {
  const sorted = sortBy(numbers, (n) => n);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// The items that share a key, in the order in which the keys first appear.
function groups(list, keyOf) {
  const found = new Map();
  for (const item of list) {
    const key = keyOf(item);
    if (!found.has(key)) found.set(key, []);
    found.get(key).push(item);
  }
  return [...found.values()];
}

const collator = new Intl.Collator("en", {numeric: true});

function sortBy(list, keyOf) {
  const compare = (a, b) =>
    typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b);
  return list.map((item) => [keyOf(item), item]).sort(([a], [b]) => compare(a, b)).map(([
                                                                                         , item
                                                                                       ]) => item);
}
