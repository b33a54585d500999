// Numbers as text. One that a file lacks is NaN, and is shown as nothing.

const orBlank = (spell) => (n) => (Number.isFinite(n) ? spell(n) : "");
const digits = (n) => (n >= 999.5 ? n.toFixed(0) : n.toPrecision(3));

function scaled(n, step, units, spell = digits) {
  let unit = 0;
  for (; n >= step - 0.5 && unit < units.length - 1; unit++) n /= step;
  return `${n === 0 ? 0 : spell(n)} ${units[unit]}`.trim();
}

const short = (n) => String(Number(digits(n)));
const count = orBlank((n) => n.toLocaleString("en"));
const rate = orBlank((n) => scaled(n, 1000, ["", "k", "M", "G", "T"]));
const duration = orBlank((ms) => scaled(ms * 1000, 1000, ["µs", "ms", "s"]));
// For the ticks of a chart: "80 ms" rather than "80.0 ms".
const tickOf = (spell) => (n) => (n === 0 ? "0" : spell(n).replace(/[\d.]+/, Number));
const bytes = orBlank((n) => scaled(n, 1024, ["B", "KiB", "MiB", "GiB", "TiB"], short));
const times = orBlank((n) => `${n < 9.995 ? n.toFixed(2) : digits(n)}×`);
const percent =
  orBlank((n) => `${n < 0.1 ? Number((100 * n).toPrecision(2)) : Math.round(100 * n)}%`);
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const day = (date) => (date ? new Date(date).toISOString().slice(0, 16).replace("T", " ") : "");

// A value as its flag would take it.
function spellValue(axis, value) {
  if (!isSize(axis) || typeof value !== "number") return String(value ?? "none");
  let unit = 0;
  for (; value > 0 && value % 1024 === 0 && unit < 3; unit++) value /= 1024;
  return count(value) + ["", "K", "M", "G"][unit];
}
