// What the user said that is gone, and where each fact lived on each turn.

const HOME_PARTITIONS = {
  key_facts: "key_facts", history: "user", summary: "summary", system: "system", echo: "assistant", tool: "tool_calls",
};
const FIRST_SENTENCES = 5;
const FIRST_FACTS = 12;

function homeColour(home) {
  const others = { gone: "var(--error)", stale: "var(--warning)", unknown: "var(--dim)", superseded: "var(--line)" };
  return DATA.colours[HOME_PARTITIONS[home]] ?? others[home] ?? "transparent";
}

function firstFew(items, count, noun, list) {
  const rest = items.slice(count);
  return [list(items.slice(0, count)), rest.length && h("details", h("summary", plural(rest.length, noun)), list(rest))];
}

function lossCard(thread, loss) {
  const turnLink = (turn, tab) => h("a", { href: link({ thread: thread.name, turn, tab, at: "turn" }) }, `turn ${turn}`);
  const sentence = (said) => h("li", sign(said.severity), h("span", orHidden(said.text)), turnLink(said.turn));
  return h("article.card.loss",
    h("header", h("b", loss.title), " at ", turnLink(loss.turn, "changes"), h("span.dim", " · heaviest first")),
    firstFew(loss.sentences, FIRST_SENTENCES, "less important sentence", (some) => h("ul.said", some.map(sentence))));
}

function ledger(thread) {
  const strip = (fact) => h("span.strip", fact.homes.map(([home, name, turns]) =>
    h("span", { title: name, style: { flexGrow: turns, background: homeColour(home) } })));
  const row = (fact) => h("li", h(fact.binding ? "span" : "span.dim", fact.value && h("b", `${fact.value} `), orHidden(fact.text)),
    strip(fact),
    h(fact.lost ? `span.${fact.severity}` : "span.dim", fact.outcome));
  const homes = new Map(thread.facts.flatMap((fact) => fact.homes).filter(([home]) => home));
  const rank = (fact) => 2 * fact.binding + fact.lost;
  const ranked = [...thread.facts].sort((one, other) => rank(other) - rank(one));
  // What came up in passing is folded, unless there is nothing else.
  const shown = Math.min(ranked.filter((fact) => fact.binding).length || FIRST_FACTS, FIRST_FACTS);
  return h("div.card",
    h("h3", `Where each fact lived, from turn ${thread.turns[0].number} to ${thread.turns.at(-1).number}`),
    firstFew(ranked, shown, "more fact", (some) => h("ul.ledger", some.map(row))),
    legend([...homes].map(([home, name]) => [swatch(homeColour(home)), name])));
}

function factsSection(thread) {
  return section("facts", "What the user said", `${plural(thread.typed, "sentence")} followed`,
    thread.judgeFailure && h("p.remark.error", thread.judgeFailure),
    firstFew(thread.losses, 4, "more loss event", (some) => some.map((loss) => lossCard(thread, loss))),
    !thread.losses.length && h("p.dim", "No sentence is known to have left the context."),
    thread.facts.length && ledger(thread));
}
