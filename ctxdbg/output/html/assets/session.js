// One session's page.

function findingsSection(session) {
  const card = (finding) => {
    const { rule, turn, block } = finding;
    const tab = rule.endsWith("-fact") ? "changes" : null;
    const href = link({ thread: session.threads[finding.thread].name, turn, block, tab, at: "turn" });
    return findingCard(finding, h("a.action", { href }, "Show the evidence"));
  };
  const notes = session.findings.filter((finding) => finding.severity === "note");
  const loud = session.findings.filter((finding) => finding.severity !== "note");
  return section("findings", "Findings", session.tally,
    firstFew(loud, 6, "more finding", (some) => some.map(card)),
    !loud.length && h("p.dim", "No rule that ran found an error or a warning."),
    notes.length && h("details", h("summary", plural(notes.length, "note")), notes.map(card)),
    notRun(session.notRun));
}

function threadChoice(session, chosen) {
  const option = (thread) => h("option", { value: thread.name, selected: thread === chosen },
    [thread.task || thread.name, plural(thread.turns.length, "turn")].join(" · "));
  const onchange = ({ target }) => location.assign(link({ thread: target.value, at: "context" }));
  return session.threads.length > 1 &&
    h("label.choice", "Thread ", h("select", { id: "thread", onchange }, session.threads.map(option)));
}

/** Returns the page, with the functions that open a turn and step to its neighbours. */
function sessionPage(session, thread) {
  const findings = session.findings.filter((finding) => session.threads[finding.thread] === thread);
  const [figure, key] = contextChart(thread, findings);
  const panel = h("div.card.turn", { id: "turn" });
  const costs = costChart(thread);
  let open;
  return {
    title: session.title,
    sections: { findings: "Findings", contents: "Contents", context: "Turns", facts: "Facts", cost: "Cost" },
    content: [
      h("h1", session.title), h("p.dim", session.about), session.notes.map((note) => h("p.dim", note)),
      summaryCards(session.summary),
      findingsSection(session),
      section("contents", "What filled the context", "estimated shares of the input of all turns", shareLists(session.shares)),
      section("context", "Turn by turn", "click a turn, or use ← and →",
        h("div.card", threadChoice(session, thread), figure, key), panel),
      factsSection(thread),
      section("cost", "Cost and cache", "", costs,
        !costs.children.length && h("p.dim", "The log has no cache figures, and no price is known."),
        session.breaks.length && h("div.card", h("h3", "Cache breaks, and what was paid beyond a hit"),
          table(session.breakTitles, session.breaks, [1, 2, 3]))),
    ],
    update(wanted) {
      const numbered = (turn) => thread.turns.find((one) => one.number === Number(turn));
      open = numbered(wanted.turn) ?? numbered(thread.peak);
      figure.select(thread.turns.indexOf(open));
      replace(panel, turnPanel(session, thread, open, wanted));
      const [list, sought] = [panel.querySelector(".list"), panel.querySelector(".sought")];
      if (sought) list.scrollTop = sought.offsetTop - 40;
      else if (panel.querySelector("#tab-blocks[aria-pressed=true]")) list.scrollTop = list.scrollHeight;
    },
    step(by) {
      const at = Math.max(0, Math.min(thread.turns.length - 1, thread.turns.indexOf(open) + by));
      open = thread.turns[at];
      move({ turn: open.number });
    },
  };
}
