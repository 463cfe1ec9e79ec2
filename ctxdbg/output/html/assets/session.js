// The page of one session.

const threadTitle = ({ name, task }) => `thread ${name}${task && ` (${task})`}`;

function findingsSection(session) {
  const card = (finding) => findingCard(finding,
    h("a.action", { href: evidenceLink(finding, session.findings.indexOf(finding)) },
      finding.block === null ? "Show the turn" : "Show the evidence"));
  const notes = session.findings.filter((finding) => finding.severity === "note");
  const faults = session.findings.filter((finding) => finding.severity !== "note");
  return section("findings", "Findings", session.tally,
    firstFew(faults, 6, "more finding", (some) => some.map(card)),
    !faults.length && h("p.dim", NO_FAULTS),
    notes.length && h("details", h("summary", plural(notes.length, "note")), notes.map(card)),
    notRun(session.notRun));
}

function threadMenu(session, chosen) {
  const option = (thread) => h("option", { value: thread.name, selected: thread === chosen },
    [thread.task || thread.name, plural(thread.turns.length, "turn")].join(" · "));
  const onchange = ({ target }) => location.assign(link({ thread: target.value, at: "context" }));
  return session.threads.length > 1 &&
    h("label.choice", "Thread ", h("select", { id: "thread", onchange }, session.threads.map(option)));
}

/** Returns a link to the block of a row in "What filled the context", if it has one. */
const shareLink = ({ thread, turn, block }, kept) => block !== null && link({ thread, turn, block, at: "turn" }, kept);

/** Returns the page, with the functions that open a turn and step to its neighbours. */
function sessionPage(session, thread) {
  const findings = session.findings.filter((finding) => finding.thread === thread.name);
  const [figure, key] = contextChart(thread, findings);
  const panel = h("div.card.turn", { id: "turn", tabindex: -1 });
  const costs = costChart(thread);
  const inThread = session.threads.length > 1 ? `in ${threadTitle(thread)}` : "";
  let open;
  return {
    title: session.title,
    sections: { findings: "Findings", contents: "Contents", context: "Turns", facts: "Facts", cost: "Cost" },
    content: [
      h("h1", { tabindex: -1 }, session.title), h("p.dim", groupTag(session.id), " ", session.about),
      session.notes.map((note) => h("p.dim", note)),
      summaryCards(session.summary),
      findingsSection(session),
      section("contents", "What filled the context", "Estimated shares of all input. Click a row to open its largest block.",
        shareLists(session.shares, (row) => shareLink(row))),
      section("context", "Turn by turn", "A turn is one model call. Click one, or press ← and →.",
        h("div.card", threadMenu(session, thread), figure, key), panel),
      factsSection(thread, inThread),
      section("cost", "Cost and cache", inThread, costs,
        !costs.children.length && h("p.dim", "The log has no cache figures, and the model's price is unknown."),
        session.breaks.length && h("div.card", h("h3", "Cache misses in the whole session, and their extra cost"),
          table(session.breakTitles, session.breaks, [1, 2, 3]))),
    ],
    update(wanted) {
      const numbered = (turn) => thread.turns.find((candidate) => candidate.number === Number(turn));
      open = numbered(wanted.turn) ?? numbered(thread.peak);
      figure.select(thread.turns.indexOf(open));
      return scrollList(replace(panel, turnPanel(session, thread, open, wanted)));
    },
    step(by) {
      const at = Math.max(0, Math.min(thread.turns.length - 1, thread.turns.indexOf(open) + by));
      open = thread.turns[at];
      move({ turn: open.number });
    },
  };
}
