// The user's sentences that left the context, and where each fact was on each turn.

const HOME_PARTITIONS = {
  key_facts: "key_facts", history: "user", summary: "summary", system: "system", echo: "assistant", tool: "tool_calls",
};
const FIRST_SENTENCES = 5;
const FIRST_FACTS = 12;

function homeColour(home) {
  const others = { gone: "var(--error)", stale: "var(--warning)", unknown: "var(--dim)", superseded: "var(--line)" };
  return DATA.colours[HOME_PARTITIONS[home]] ?? others[home] ?? "transparent";
}

function lossCard(thread, loss) {
  const turnLink = (turn, tab) => h("a", { href: link({ thread: thread.name, turn, tab, at: "turn" }) }, `turn ${turn}`);
  const sentence = (said) => h("li", sign(said.severity), h("span", orHidden(said.text)), turnLink(said.turn));
  return h("article.card.loss",
    h("header", h("b", loss.title), " at ", turnLink(loss.turn, "changes"), h("span.dim", " · most important first")),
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
  const ranked = [...thread.facts].sort((a, b) => rank(b) - rank(a));
  // Facts that are no instructions are folded, unless there is nothing else.
  const shown = Math.min(ranked.filter((fact) => fact.binding).length || FIRST_FACTS, FIRST_FACTS);
  return h("div.card",
    h("h3", `Where each fact was in the context, from turn ${thread.turns[0].number} to ${thread.turns.at(-1).number}`),
    firstFew(ranked, shown, "more fact", (some) => h("ul.ledger", some.map(row))),
    legend([...homes].map(([home, name]) => [swatch(homeColour(home)), name])));
}

function factsSection(thread, inThread) {
  return section("facts", "What the user said", `${plural(thread.typed, "sentence")} checked ${inThread}`,
    thread.judgeFailure && h("p.remark.error", thread.judgeFailure),
    firstFew(thread.losses, 4, "more turn", (some) => some.map((loss) => lossCard(thread, loss))),
    !thread.losses.length && h("p.dim", "None of the user's sentences is known to be missing from the context."),
    thread.facts.length && ledger(thread));
}
