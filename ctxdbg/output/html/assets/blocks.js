// One turn: its blocks in the order in which the model read them, and what changed since the turn before.

const OP_SIGNS = { added: "+", dropped: "−", edited: "~", moved: "↕" };
const NEWEST_BLOCKS = 30;

function blockRow(session, place, { op, partition, words, open } = {}) {
  const [own, tool, target, tokens, exact, stored, remark] = session.blocks[place];
  const text = stored === null ? null : DATA.texts[stored];
  const body = h("pre");
  const row = h(`details.block.${op ?? "same"}`,
    {
      "data-block": place,
      open: open || Boolean(words),
      // Filled when it opens, as a turn may have thousands.
      ontoggle: () => replace(body, words ? words.map(editedWords) : text === "" ? "(empty)" : orHidden(text)),
    },
    h("summary",
      h("span.op", { title: op }, OP_SIGNS[op]),
      h("span.partition", swatch(DATA.colours[partition ?? own]), partition ?? own),
      h("span.name", tool && h("b", `${tool} `), target || text?.slice(0, 240)),
      remark && h("span.tag", remark),
      h("span.number", amount(tokens, exact))),
    body);
  row.classList.toggle("sought", Boolean(open));
  return row;
}

function editedWords([op, text]) {
  return op ? h(op === "added" ? "ins" : "del", text) : text;
}

function placesOf(turn) {
  return turn.blocks.flatMap(([start, stop]) => Array.from({ length: stop - start }, (_, at) => start + at));
}

function blockList(session, turn, sought) {
  const ops = new Map(turn.changes.filter(([op]) => op !== "dropped").map(([op, place]) => [place, op]));
  const places = placesOf(turn);
  const row = (place) => blockRow(session, place, {
    op: ops.get(place), partition: turn.input.includes(place) ? "current_input" : null, open: place === sought,
  });
  // The start of a long context is folded, but for its largest blocks and the one that a link points at.
  const earlier = places.length > 2 * NEWEST_BLOCKS ? places.slice(0, -NEWEST_BLOCKS) : [];
  const bySize = [...earlier].sort((one, other) => session.blocks[other][3] - session.blocks[one][3]);
  const kept = new Set([earlier[0], ...bySize.slice(0, 6), ...turn.input, sought]);
  const stretches = [];
  for (const place of earlier) {
    if (kept.has(place)) stretches.push(place);
    else if (Array.isArray(stretches.at(-1))) stretches.at(-1).push(place);
    else stretches.push([place]);
  }
  const fold = (hidden) => h("button.fold",
    { onclick: ({ currentTarget }) => currentTarget.replaceWith(...hidden.map(row)) },
    `⋮ show ${plural(hidden.length, "block")}`);
  return [
    turn.unlogged && h("p.remark", turn.unlogged),
    stretches.map((stretch) => (Array.isArray(stretch) ? fold(stretch) : row(stretch))),
    places.slice(earlier.length).map(row),
  ];
}

function changeList(session, thread, turn, sought) {
  if (turn.continues === null) return h("p.remark", "This turn continues no earlier one.");
  const loss = thread.losses.find((one) => one.turn === turn.number);
  const rows = turn.changes.map(([op, place, words]) => blockRow(session, place, { op, words, open: place === sought }));
  return [
    h("p.remark", `Since turn ${turn.continues}: ${turn.growth}.${rows.length ? "" : " No block changed."}`),
    loss && lossCard(thread, loss),
    rows,
  ];
}

function replyList(session, turn, sought) {
  const rows = turn.reply.map((place) => blockRow(session, place, { open: place === sought || turn.reply.length < 4 }));
  return [turn.error && h("p.remark.error", turn.error), rows, !turn.error && !rows.length &&
    h("p.remark", "The reply is empty, or was not recorded.")];
}

/** The tab that holds a block: it may have been dropped on this turn, or be in the reply. */
function tabHolding(turn, place) {
  if (place === null || placesOf(turn).includes(place)) return "blocks";
  return turn.reply.includes(place) ? "reply" : "changes";
}
