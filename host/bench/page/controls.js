// The page's filters.

const FILTERS = {
  machines: (c) => c.machine.name,
  strategies: (c) => c.strategy,
  "back ends": (c) => !c.engine && c.backend,
  "join types": (c) => String(valueOf(c, "type")),
  "thread counts": (c) => countOf("threads", valueOf(c, "threads")),
};

const TYPING_PAUSE_MS = 250;

const wordsOf = (text) => ` ${text.toLowerCase().split(/[\s,×+]+/).filter(Boolean).join(" ")} `;

// A phrase starts a word, and a number is whole: "1M" is not in "21M", nor "0.1" in "0.125".
function phrasesOf(search) {
  return search.split(/,(?!\d{3})/).map((phrase) => wordsOf(phrase).replace(/(?<!\d) +$/, ""));
}

function matches(c, phrases) {
  c.words ??= wordsOf(joined([c.label, workloadName(c), resourceName(c), methodName(c)], " ; "));
  return phrases.every((phrase) => c.words.includes(phrase));
}

// Fills `parent`, and returns the test of whether a case is shown.
function addControls(parent, cases, onchange) {
  const menus = Object.entries(FILTERS).flatMap(([title, key]) => {
    const values = sortBy(unique(cases.map(key)).filter(Boolean), String);
    const options = [`All ${title}`, ...values].map((text) => element("option", text));
    const node = element("select", {"aria-label": title, onchange}, options);
    const passes = (c) => !node.selectedIndex || key(c) === values[node.selectedIndex - 1];
    return values.length > 1 ? [{node, passes}] : [];
  });
  const placeholder = "Filter by words, as in: zipf 1.25, 16M";
  let pending;
  const oninput = () => {
    clearTimeout(pending);
    pending = setTimeout(onchange, TYPING_PAUSE_MS);
  };
  const input = element("input", {type: "search", "aria-label": "words", placeholder, oninput});
  if (cases.length > 1) fill(parent, menus.map(({node}) => node), input);
  return (list) => {
    const phrases = phrasesOf(input.value);
    const chosen = list.filter((c) => menus.every((menu) => menu.passes(c)));
    return input.value ? chosen.filter((c) => matches(c, phrases)) : chosen;
  };
}
