// The page of many sessions.

const RULE_COLOURS = ["#dd5f57", "#3b82f6", "#c9a000", "#14a394", "#9c6ade", "#d46bb0"];

/** A link to a session that is on this page, or else the command that opens it. */
function wayTo(id, example) {
  const place = DATA.sessions.findIndex((session) => session.id === id);
  if (place >= 0) return h("a.action", { href: link({ session: place }, {}) }, "Open the session");
  return example.command && h("code.command", example.command);
}

function faultsSection(fleet) {
  const row = (rule) => h("details.rule",
    h("summary", h("span.name", sign(rule.severity), h("b", rule.rule)), meter(rule.share, `var(--${rule.severity})`),
      h("b.number", percent(rule.share)), h("span.number", plural(rule.sessions, "session")),
      h("span.number.dim", rule.cost || (rule.tokens && `${rule.tokens} tokens`))),
    findingCard(rule.worst, wayTo(rule.worst.session, rule.worst)));
  return section("faults", "Faults", "open one for its worst example",
    fleet.rules.length ? h("div.card.flush", fleet.rules.map(row)) : h("p.dim", "No rule that ran found an error or a warning."),
    notRun(fleet.notRun));
}

function adviceSection({ advice }) {
  const card = (item) => h("article.finding",
    h("header", h("b", item.text), h("span.tag", item.solved ? "solved" : item.kind), h("span.dim", item.facts)),
    item.fix && h("p", h("b", item.pasteInto ? `Paste into ${item.pasteInto}: ` : "Fix: "), item.fix),
    item.examples.map(([text, command]) => h("p.dim", text, " ", h("code.command", command))));
  return section("advice", "What recurs", "ctxdbg advise shows all of it", advice.map(card));
}

function trendSection({ trend, rules, step, changes }) {
  const labels = trend.map((period) => period.label);
  const lines = rules.slice(0, RULE_COLOURS.length).map(({ rule }, at) =>
    ({ rule, colour: RULE_COLOURS[at], values: trend.map((period) => period.shares[at]) }));
  const priced = trend.some((period) => period.cost);
  const spent = trend.map((period) => (priced ? period.cost?.[0] ?? 0 : period.input));
  const heading = (at) => h("b", `${labels[at]} · ${plural(trend[at].sessions, "session")}`);
  const card = (title, options, key) => h("div.card", h("h3", title), chart({ title, labels, height: 230, ...options }), key);
  const faults = lines.length && card(`Share of sessions with each fault, per ${step}`, {
    top: Math.max(...lines.flatMap(({ values }) => values), 0.01),
    format: percent,
    draw: (scales) => lines.map(({ colour, values }) => [
      line(values, scales, { class: "series", stroke: colour }),
      values.map((value, at) => value !== null &&
        svg("circle", { cx: scales.x(at + 0.5), cy: scales.y(value), r: 3, fill: colour })),
    ]),
    describe: (at) => [heading(at), lines.map(({ rule, colour, values }) => values[at] !== null && tipRow(colour, rule, percent(values[at])))],
  }, legend(lines.map(({ rule, colour }) => [swatch(colour), rule])));
  const cost = card(`${priced ? "Cost" : "Input tokens"} per ${step}`, {
    top: Math.max(...spent),
    format: priced ? money : compact,
    draw: (scales) => stacked([{ colour: "var(--accent)", values: spent }], scales),
    describe: (at) => [heading(at), h("p", trend[at].cost?.[1])],
  });
  return section("trend", "Over time", "in UTC",
    trend.length > 1 ? h("div.cards.wide", faults, cost) : h("p.dim", "The calls have no times, or all fall in one hour."),
    changes.length && h("div.card", h("h3", "What changed"), changes.map(([what, how]) => h("p", h("b", `${what} `), how))));
}

function groupsSection({ groups, rules, by, moreGroups }) {
  const most = (read) => Math.max(...groups.map(read)) || 1;
  const [largest, dearest] = [most((group) => group.perCall[0]), most((group) => group.cost?.[0] ?? 0)];
  const measured = (text, share, colour = "var(--accent)") => h("span.measured", text, meter(share, colour));
  const shown = rules.slice(0, RULE_COLOURS.length);
  const row = (group) => [
    h("b", group.label), number(group.sessions), measured(group.perCall[1], group.perCall[0] / largest),
    group.cached !== null && measured(percent(group.cached), group.cached),
    group.cost && measured(group.cost[1], group.cost[0] / dearest),
    ...shown.map((_, at) => group.shares[at] !== null && measured(percent(group.shares[at]), group.shares[at], RULE_COLOURS[at])),
  ];
  const titles = [by, "sessions", "tokens a call", "cached", "cost", ...shown.map(({ rule }) => rule)];
  return section("groups", `By ${by}`, moreGroups && `and ${number(moreGroups)} more`,
    h("div.card", table(titles, groups.map(row), [1])));
}

function sessionsSection({ worst }) {
  const counts = (one) => [one.errors && plural(one.errors, "error"), one.warnings && plural(one.warnings, "warning"),
    plural(one.calls, "call"), one.cost].filter(Boolean).join(" · ");
  const card = (one) => h(`article.finding.${one.worst.severity}`,
    h("header", h("b", one.id), h("span.dim", counts(one)), wayTo(one.id, one.worst)),
    h("p", sign(one.worst.severity), h("b", `${one.worst.rule} `), one.worst.message));
  const healthy = DATA.sessions.filter((session) => !worst.some((one) => one.id === session.id));
  return section("sessions", "Sessions to open", "the worst first", worst.map(card),
    healthy.map((session) => h("article.finding", h("header", h("b", session.id), wayTo(session.id)))),
    !worst.length && h("p.dim", "No session has an error or a warning."));
}

function fleetPage(fleet) {
  const [groups, advice] = [fleet.groups.length > 0, fleet.advice.length > 0];
  return {
    title: fleet.title,
    sections: { faults: "Faults", ...(advice && { advice: "Advice" }), trend: "Trend", ...(groups && { groups: "Groups" }), contents: "Contents", sessions: "Sessions" },
    content: [
      h("h1", fleet.title), h("p.dim", fleet.about), summaryCards(fleet.summary),
      faultsSection(fleet), advice && adviceSection(fleet), trendSection(fleet), groups && groupsSection(fleet),
      section("contents", "What filled the context", "shares of all input", shareLists(fleet.shares)),
      sessionsSection(fleet),
    ],
  };
}
