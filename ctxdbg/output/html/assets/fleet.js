// The page of many sessions.

const RULE_COLOURS = ["#dd5f57", "#3b82f6", "#c9a000", "#14a394", "#9c6ade", "#d46bb0"];
const MOST_GROUPS_AS_COLUMNS = 6;

/** Returns a tag such as "release: v2", if the report groups its sessions. */
function groupTag(sessionId) {
  const keys = DATA.fleet?.groupsOf.find(([id]) => id === sessionId)?.[1];
  return keys && h("span.tag.group", `${DATA.fleet.by}: ${keys.slice(0, 3).join(", ")}${keys.length > 3 ? ", …" : ""}`);
}

const sessionIndex = (id) => DATA.sessions.findIndex((session) => session.id === id);
const commandLine = (command) => command && h("code.command", command);

/** Returns a link to an example's evidence. If its session is not on this page, returns the command that shows it. */
function exampleLink(example) {
  const session = sessionIndex(example.session);
  if (session < 0) return commandLine(example.command);
  const { findings } = DATA.sessions[session];
  const index = findings.findIndex(({ rule, thread, turn }) => rule === example.rule && thread === example.thread && turn === example.turn);
  const href = evidenceLink(findings[index] ?? example, index < 0 ? null : index, { session });
  return h("a.action", { href }, "Show the evidence");
}

function faultsSection(fleet) {
  const row = (rule) => h("details.rule", { "data-rule": rule.rule },
    h("summary", { onclick: rememberOpen("fault", rule.rule, { at: "faults" }) },
      h("span.name", sign(rule.severity), h("b", rule.rule)), meter(rule.share, `var(--${rule.severity})`),
      h("b.number", percent(rule.share)), h("span.number", plural(rule.sessions, "session")),
      h("span.number.dim", rule.cost || (rule.tokens && `${rule.tokens} tokens`))),
    findingCard(rule.worst, groupTag(rule.worst.session), exampleLink(rule.worst)));
  return section("faults", "Faults", "The share of sessions with each fault. Click a row to see its worst example.",
    fleet.rules.length ? h("div.card.flush", fleet.rules.map(row)) : h("p.dim", NO_FAULTS),
    notRun(fleet.notRun));
}

function adviceSection({ advice }) {
  const card = (item) => h("article.finding",
    h("header", h("b", item.text), h("span.tag", item.solved ? "solved" : item.kind), h("span.dim", item.facts)),
    item.fix && h("p", h("b", item.pasteInto ? `Paste into ${item.pasteInto}: ` : "Fix: "), item.fix),
    item.examples.length && h("details", h("summary", "Examples, with the commands that show them"),
      item.examples.map(([text, command]) => h("p", text, commandLine(command)))));
  return section("advice", "Problems that keep coming back", "Run ctxdbg advise for the full list.", advice.map(card));
}

function trendSection({ trend, rules, step, changes }) {
  const labels = trend.map((period) => period.label);
  // When the colours run out, further faults share a grey. The tooltip still tells them apart.
  const lines = rules.map(({ rule }, at) =>
    ({ rule, colour: RULE_COLOURS[at] ?? "var(--unlogged)", values: trend.map((period) => period.shares[at]) }));
  const priced = trend.some((period) => period.cost);
  const spent = trend.map((period) => (priced ? period.cost?.[0] ?? 0 : period.input));
  const heading = (at) => h("b", `${labels[at]} · ${plural(trend[at].sessions, "session")}`);
  const card = (title, options, key) => h("div.card", h("h3", title), chart({ title, labels, height: 230, ...options }), key);
  const faults = lines.length && card(`Share of sessions with each fault, per ${step}`, {
    top: Math.max(...lines.flatMap(({ values }) => values), 0.01),
    format: percent,
    draw: (scales) => [...lines].reverse().map(({ colour, values }) => [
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
  return section("trend", "Over time", "Times are in UTC.",
    trend.length > 1 ? h("div.cards.wide", faults, cost) : h("p.dim", "There is no trend to show: the calls have no times, or were all made in the same hour."),
    changes.length && h("div.card", h("h3", "What changed"), changes.map(([what, how]) => h("p", h("b", `${what} `), how))));
}

function groupsSection({ groups, rules, by, moreGroups }) {
  const most = (read) => Math.max(...groups.map(read)) || 1;
  const [mostTokens, highestCost] = [most((group) => group.perCall[0]), most((group) => group.cost?.[0] ?? 0)];
  const measured = (text, share, colour = "var(--accent)") => h("span.measured", text, meter(share, colour));
  const shareCell = (share, colour) => share !== null && measured(percent(share), share, colour);
  const measures = [
    ["sessions", (group) => number(group.sessions)],
    ["input tokens per call", (group) => measured(group.perCall[1], group.perCall[0] / mostTokens)],
    ["read from the cache", (group) => shareCell(group.cached)],
    ["cost", (group) => group.cost && measured(group.cost[1], group.cost[0] / highestCost)],
    ...rules.map(({ rule, severity }, at) => [rule, (group) => shareCell(group.shares[at], `var(--${severity})`)]),
  ].filter(([, cell]) => groups.some(cell));
  const grid = [
    [by, ...measures.map(([title]) => title)],
    ...groups.map((group) => [h("b", group.label), ...measures.map(([, cell]) => cell(group))]),
  ];
  // A few groups, such as two releases, are easier to compare side by side.
  const [titles, ...rows] = groups.length > MOST_GROUPS_AS_COLUMNS ? grid : grid[0].map((_, at) => grid.map((row) => row[at]));
  return section("groups", `By ${by}`, rules.length > 0 && "Each fault shows the share of a group's sessions that have it.",
    h("div.card", table(titles, rows)),
    moreGroups && h("p.dim", `${plural(moreGroups, "more group")} did not fit. ctxdbg stats --json lists them all.`));
}

function sessionsSection({ worst }) {
  const counts = ({ errors, warnings, calls, cost }) =>
    [errors && plural(errors, "error"), warnings && plural(warnings, "warning"), plural(calls, "call"), cost].filter(Boolean).join(" · ");
  function header(id, detail, command) {
    const index = sessionIndex(id);
    const action = index < 0 ? commandLine(command) : h("a.action", { href: link({ session: index }, {}) }, "Open the session");
    return h("header", h("b", DATA.sessions[index]?.title ?? id), groupTag(id), h("span.dim", detail), action);
  }
  const card = (session) => h(`article.finding.${session.worst.severity}`,
    header(session.id, counts(session), session.worst.command),
    h("p", sign(session.worst.severity), h("b", `${session.worst.rule} `), session.worst.message));
  const others = DATA.sessions.filter(({ id }) => !worst.some((session) => session.id === id));
  return section("sessions", "Sessions", "The worst come first.", worst.map(card),
    others.map(({ id, tally }) => h("article.finding", header(id, tally))),
    !worst.length && h("p.dim", "No session has an error or a warning."));
}

/** Of the sessions on this page, links to the one in which a tool or a kind of content has the largest share. */
function fleetShareLink({ name }, title) {
  const candidates = DATA.sessions.flatMap(({ shares }, session) =>
    shares[title].filter((row) => row.name === name).map((row) => ({ row, session })));
  const [best] = candidates.sort((a, b) => b.row.share - a.row.share);
  return best && shareLink(best.row, { session: best.session });
}

function fleetPage(fleet) {
  const [groups, advice] = [fleet.groups.length > 0, fleet.advice.length > 0];
  return {
    title: fleet.title,
    sections: {
      faults: "Faults", ...(advice && { advice: "Advice" }), trend: "Trend", ...(groups && { groups: "Groups" }),
      contents: "Contents", sessions: "Sessions",
    },
    content: [
      h("h1", { tabindex: -1 }, fleet.title), h("p.dim", fleet.about), summaryCards(fleet.summary),
      faultsSection(fleet), advice && adviceSection(fleet), trendSection(fleet), groups && groupsSection(fleet),
      section("contents", "What filled the context", "Shares of all input. A link opens an example.", shareLists(fleet.shares, fleetShareLink)),
      sessionsSection(fleet),
    ],
    update() {
      const rows = [...document.querySelectorAll(".rule")];
      const opened = listInAddress("fault");
      for (const row of rows) row.open = opened.includes(row.dataset.rule);
      return rows.find((row) => row.dataset.rule === opened.at(-1))?.firstChild;
    },
  };
}
