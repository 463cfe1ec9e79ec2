// Builds elements. A string only ever becomes a text node, so a trace's text cannot become markup.

const DATA = JSON.parse(document.getElementById("data").textContent);

function fill(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child));
  return node;
}

/** h("p.dim", {title: "x"}, "text", child): The properties are optional. Falsy children are skipped. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...properties }, rest);
}

function svg(tag, properties = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

function replace(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const NO_FAULTS = "The rules that could run found no error or warning.";

const number = (value) => value.toLocaleString("en-US");
const amount = (tokens, exact) => (exact || !tokens ? "" : "~") + number(tokens);
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const swatch = (colour) => h("span.swatch", { style: { background: colour } });
const sign = (severity) => h(`span.sign.${severity}`, { title: severity }, DATA.signs[severity]);
const orHidden = (text) => text || h("span.dim", "(text left out)");

function section(id, title, detail, ...children) {
  const heading = h("h2", h("a", { href: link({ at: id }) }, title), detail && h("span.detail", detail));
  return h("section", { id, tabindex: -1 }, heading, children);
}

function table(titles, rows, numeric = []) {
  const cells = (tag, row) => row.map((cell, at) => h(numeric.includes(at) ? `${tag}.number` : tag, [cell]));
  const body = h("tbody", rows.map((row) => h("tr", cells("td", row))));
  const scroller = h("div.scroll", h("table", h("thead", h("tr", cells("th", titles))), body));
  const hint = h("p.dim.hint", { hidden: true }, "Scroll sideways for more columns →");
  new ResizeObserver(() => (hint.hidden = scroller.scrollWidth <= scroller.clientWidth)).observe(scroller);
  return [hint, scroller];
}

function meter(share, colour) {
  const width = `${Math.min(share, 1) * 100}%`;
  return h("span.meter", h("span", { style: { width, background: colour } }));
}

function summaryCards(lines) {
  const card = ([title, line]) => {
    const [figure] = line.split(" ");
    return h("div.card", h("h3", title), h("strong", figure), h("p", line.slice(figure.length)));
  };
  return h("div.cards", Object.entries(lines).map(card));
}

/** `linkOf` takes a row and the title of its list, and returns where the row leads, if anywhere. */
function shareLists(lists, linkOf) {
  const item = (row, href) =>
    h("li", h(href ? "a.name" : "span.name", { href, title: row.name }, row.name), h("span.dim", row.detail),
      h("b", percent(row.share)), meter(row.share, DATA.colours[row.partition]));
  const cards = Object.entries(lists).filter(([, rows]) => rows.length).map(([title, rows]) =>
    h("div.card", h("h3", title), h("ul.shares", rows.map((row) => item(row, linkOf(row, title))))));
  return h(cards.length === 3 ? "div.cards" : "div.cards.wide", cards);
}

/** Shows the first `count` items, and folds the rest. `list` draws some items. */
function firstFew(items, count, noun, list) {
  const rest = items.slice(count);
  return [list(items.slice(0, count)), rest.length && h("details", h("summary", plural(rest.length, noun)), list(rest))];
}

function findingCard(finding, ...actions) {
  return h(`article.finding.${finding.severity}`,
    h("header", sign(finding.severity), h("b", finding.rule), finding.stake && h("span.tag", finding.stake),
      h("span.dim", finding.where), actions),
    h("p", finding.message),
    finding.evidence.map((line) => h("p.dim", line)),
    h("p", h("b", "Fix: "), finding.fix));
}

function notRun(sentences) {
  const lines = sentences.map((sentence) => h("p.dim", sentence));
  return lines.length && h("details", h("summary", "Some rules could not check all of this trace"), lines);
}
