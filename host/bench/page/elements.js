// Small parts of the page. Everything is built with `element`, where a string is only ever text.

// element("td.number", {title, style, onclick}, ...children); the attributes may be left out.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const {style = {}, ...attributes} = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function")
      node[name] = value;
    else
      node.setAttribute(name, value);
  }
  return fill(node, children);
}

// Replaces a node's children. Lists are flattened, and anything false is left out.
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity))
    if (child) node.append(child);
  return node;
}

const note = (text) => text && element("small", text);
const card = (title, ...children) => element("div.card", title && element("h3", title), children);
const headline = (figure, text) => card("", element("strong", figure), element("span", text));
const swatch = (strategy) => element("span.swatch", {style: tinted(strategy)});

const unstableFlag = (c) =>
  c.unstable && [" ", element("span.flag", {title: "Its times did not settle"}, "unstable")];

const askedTag = (c) => element("span.method", swatch(c.strategy), methodName(c), unstableFlag(c));
const ranTag = (c) => element("span.method", swatch(c.ran), ranName(c), unstableFlag(c));

const chosenTag = (c) => [ranTag(c), isPlanner(c) && note(`chosen by ${c.strategy}`)];

function meter(text, share, strategy) {
  const bar = element("i", {style: {...tinted(strategy), width: `${100 * share}%`}});
  return element("div.meter", element("span", text), element("div", bar));
}

// A card that shows one of the choices, with a menu if there are several.
function chooser(title, choices, nameOf, draw) {
  const shown = element("div", draw(choices[0]));
  if (choices.length === 1) return card(title, note(nameOf(choices[0])), shown);
  const onchange = (event) => {
    fill(shown, draw(choices[event.target.selectedIndex]));
    syncCharts();
  };
  const options = choices.map((choice) => element("option", nameOf(choice)));
  return card(title, element("select", {"aria-label": "Workload", onchange}, options), shown);
}

// A section's content is an explanation and its cards; without cards it has none.
function explained(lead, ...cards) {
  const present = cards.flat().filter(Boolean);
  return present.length > 0 && [element("p.lead", lead), present];
}

const sideBySide = (cards) => cards.some(Boolean) && element("div.cards", cards);
