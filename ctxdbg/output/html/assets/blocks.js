// One turn: its blocks in the order in which the model read them, what changed, and the reply.
//
// The functions here take a `view`: {session, thread, turn, tab, opened, phrases}.
// `opened` lists the blocks that the address opens, and `phrases` are highlighted in the last of them.

const OP_SIGNS = { added: "+", dropped: "−", edited: "~", moved: "↕" };
const NEWEST_BLOCKS = 30;
const LARGEST_BLOCKS = 6;

function blockAt(session, index) {
  const [partition, tool, target, tokens, exact, stored, remark] = session.blocks[index];
  return { partition, tool, target, tokens, exact, remark, text: stored === null ? null : DATA.texts[stored] };
}

/** A turn stores only how its blocks differ from those of the turn before, so add up all turns until it. */
function blocksOf(thread, turn) {
  const indexes = [];
  for (const { kept, rest } of thread.turns.slice(0, thread.turns.indexOf(turn) + 1)) {
    indexes.length = kept;
    for (const [start, stop] of rest) for (let index = start; index < stop; index++) indexes.push(index);
  }
  return indexes;
}

/** Marks the first of the phrases that the text contains. */
function highlighted(text, phrases) {
  for (const phrase of phrases) {
    const pattern = phrase.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
    const match = new RegExp(pattern, "i").exec(text);
    if (match) return [text.slice(0, match.index), h("mark", match[0]), text.slice(match.index + match[0].length)];
  }
  return text;
}

function blockBody(text, words, phrases, isSummary) {
  const whole = h("pre", text === "" ? "(empty)" : text ? highlighted(text, phrases) : orHidden(text));
  if (!words) return whole;
  const edits = h("pre", words.map(([op, piece]) => (op ? h(op === "added" ? "ins" : "del", piece) : piece)));
  return [edits, h("details", { open: isSummary || phrases.length > 0 }, h("summary", "The whole text after the edit"), whole)];
}

function blockRow(view, index, { op, words, open, note } = {}) {
  const { partition, tool, target, tokens, exact, remark, text } = blockAt(view.session, index);
  const kind = view.turn.input.includes(index) && !note ? "current_input" : partition;
  const isSelected = index === view.opened.at(-1);
  const body = h("div");
  // A turn may have thousands of blocks, so each gets its text only when it is opened.
  const fillBody = () => body.hasChildNodes() ||
    replace(body, blockBody(text, words, isSelected ? view.phrases : [], view.turn.summaries.includes(index)));
  const onclick = rememberOpen("block", index, { turn: view.turn.number, tab: view.tab, at: "turn" });
  const row = h(`details.block.${op ?? "same"}`,
    { "data-block": index, open: open || view.opened.includes(index), ontoggle: fillBody },
    h("summary", { onclick },
      h("span.op", { title: op }, OP_SIGNS[op]),
      h("span.partition", swatch(DATA.colours[kind]), DATA.partitions[kind]),
      h("span.name", tool && h("b", `${tool} `), target || text?.slice(0, 240)),
      [remark, note].map((tag) => tag && h("span.tag", tag)),
      h("span.number", { title: "tokens" }, amount(tokens, exact))),
    body);
  row.classList.toggle("selected", isSelected);
  if (row.open) fillBody();
  return row;
}

function blockList(view, indexes) {
  const { session, turn } = view;
  const ops = new Map(turn.changes.filter(([op]) => op !== "dropped").map(([op, index]) => [index, op]));
  const row = (index) => blockRow(view, index, { op: ops.get(index) });
  // The start of a long context is folded, except for the blocks that the reader is likely to want.
  const earlier = indexes.length > 2 * NEWEST_BLOCKS ? indexes.slice(0, -NEWEST_BLOCKS) : [];
  const bySize = [...earlier].sort((a, b) => blockAt(session, b).tokens - blockAt(session, a).tokens);
  const summaries = earlier.filter((index) => blockAt(session, index).partition === "summary");
  const visible = new Set([earlier[0], ...bySize.slice(0, LARGEST_BLOCKS), ...summaries, ...turn.input, ...view.opened]);
  const stretches = [];
  for (const index of earlier) {
    if (visible.has(index)) stretches.push(index);
    else if (Array.isArray(stretches.at(-1))) stretches.at(-1).push(index);
    else stretches.push([index]);
  }
  function unfold(button, hidden) {
    const rows = hidden.map(row);
    button.replaceWith(...rows);
    rows[0].firstChild.focus();
  }
  const fold = (hidden) =>
    h("button.fold", { onclick: (event) => unfold(event.currentTarget, hidden) }, `⋮ Show ${plural(hidden.length, "more block")}`);
  return [
    turn.unlogged && h("p.remark", turn.unlogged),
    stretches.map((stretch) => (Array.isArray(stretch) ? fold(stretch) : row(stretch))),
    indexes.slice(earlier.length).map(row),
  ];
}

/** A new summary comes first, because it is all that the model has of the blocks that were dropped. */
function changeList(view) {
  const { thread, turn, opened } = view;
  if (turn.continues === null) return h("p.remark", "There is no earlier turn to compare this one with.");
  const isSummary = ([op, index]) => op !== "dropped" && turn.summaries.includes(index);
  const rows = (changes) => changes.map((change) => {
    const [op, index, before, words] = change;
    return [
      blockRow(view, index, { op, words, open: Boolean(words) || isSummary(change) }),
      opened.includes(before) && blockRow(view, before, { op: "dropped", note: "before the edit" }),
    ];
  });
  const counts = Object.entries(OP_SIGNS).map(([op, sign]) => [op, sign, turn.changes.filter(([other]) => other === op).length])
    .filter(([, , count]) => count).map(([op, sign, count]) => `${plural(count, "block")} ${op} (${sign})`);
  const loss = thread.losses.find((candidate) => candidate.turn === turn.number);
  return [
    h("p.remark", `Since turn ${turn.continues}: ${[turn.growth, ...counts].filter(Boolean).join(", ")}.`,
      !counts.length && " No block changed."),
    rows(turn.changes.filter(isSummary)),
    loss && lossCard(thread, loss),
    rows(turn.changes.filter((change) => !isSummary(change))),
  ];
}

function replyList(view) {
  const { reply, error } = view.turn;
  return [
    error && h("p.remark.error", error),
    reply.map((index) => blockRow(view, index, { open: reply.length < 4 })),
    !error && !reply.length && h("p.remark", "The reply is empty, or was not recorded."),
  ];
}

/** Returns the turn's panel. Without a tab in the address, it shows the tab that has the selected block. */
function turnPanel(session, thread, turn, wanted) {
  const opened = listInAddress("block").map(Number).filter((index) => session.blocks[index]);
  const indexes = blocksOf(thread, turn);
  const tabs = {
    blocks: { title: `Context (${number(indexes.length)})`, indexes, list: (view) => blockList(view, indexes) },
    changes: {
      title: `Changes (${number(turn.changes.length)})`,
      indexes: turn.changes.flatMap(([, index, before]) => [index, before]),
      list: changeList,
    },
    reply: { title: "Reply", indexes: turn.reply, list: replyList },
  };
  const selected = opened.at(-1);
  const hasSelected = (name) => selected !== undefined && tabs[name].indexes.includes(selected);
  const tab = Object.hasOwn(tabs, wanted.tab) ? wanted.tab : Object.keys(tabs).find(hasSelected) ?? "blocks";
  const finding = session.findings[wanted.finding];
  const view = { session, thread, turn, tab, opened, phrases: finding?.block === selected ? finding?.phrases ?? [] : [] };
  const position = thread.turns.indexOf(turn);
  const stepButton = (neighbour, label, id) => h("button",
    { id, "aria-label": `${id} turn`, disabled: !neighbour, onclick: () => move({ turn: neighbour.number }) }, label);
  return [
    h("header",
      stepButton(thread.turns[position - 1], "←", "previous"), stepButton(thread.turns[position + 1], "→", "next"),
      h("h3", { "aria-live": "polite" }, `Turn ${turn.number}`), h("span.dim.thread", `in ${threadTitle(thread)}`),
      turn.events.map((event) => h("span.tag", event)),
      h("nav.tabs", Object.entries(tabs).map(([name, { title }]) =>
        h("button", { id: `tab-${name}`, "aria-pressed": String(name === tab), onclick: () => move({ tab: name }) }, title)))),
    h("p.dim", [turn.size, turn.spent, turn.about].filter(Boolean).join(" · ")),
    finding && h("p.reason", sign(finding.severity), h("b", `${finding.rule}: `), finding.message),
    h("div.list",
      selected !== undefined && !hasSelected(tab) && blockRow(view, selected, { note: "from another turn" }),
      tabs[tab].list(view)),
  ];
}

/** Scrolls the panel's list to the selected block, or else to the newest. Returns the selected row. */
function scrollList(panel) {
  const [list, selected] = [panel.querySelector(".list"), [...panel.querySelectorAll(".selected")].at(-1)];
  if (!selected) {
    if (panel.querySelector("#tab-blocks[aria-pressed=true]")) list.scrollTop = list.scrollHeight;
    return null;
  }
  const offset = (node) => node.getBoundingClientRect().top - list.getBoundingClientRect().top;
  const mark = selected.querySelector("mark");
  list.scrollTop = Math.max(offset(selected) - 40, mark ? offset(mark) - list.clientHeight / 2 : 0);
  return selected.firstChild;
}
