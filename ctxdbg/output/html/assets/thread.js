// One thread: its context over time, the open turn, and what each turn cost.

const RESETS = ["compacted", "restarted", "shrank", "hand-off"];
const CACHED = "#14a394";
const UNCACHED = "#e8833a";

function contextChart(thread, findings) {
  const { turns } = thread;
  const peak = turns.find((turn) => turn.number === thread.peak);
  // A window far above the context would flatten the chart, so it is then only named.
  const inView = peak.window && peak.total >= peak.window / 4;
  const names = Object.keys(DATA.colours).filter((name) => turns.some((turn) => turn.partitions[name]));
  const lowestFirst = [...names].sort((one, other) => (other === "unlogged") - (one === "unlogged"));
  const colourOf = (name) => (name === "unlogged" ? "var(--unlogged)" : DATA.colours[name]);
  const found = (turn) => findings.filter((one) => one.turn === turn.number && one.severity !== "note");
  const windowName = peak.window && `${peak.compacts ? "the client compacts near" : "window"} ${number(peak.window)}`;
  const top = Math.max(peak.total, inView ? peak.window : 0) * 1.04;

  function marks(turn, at, { x, y }) {
    const [worst] = found(turn);
    return [
      turn.events.some((event) => RESETS.includes(event)) &&
        svg("line", { class: "reset", x1: x(at), x2: x(at), y1: y(0), y2: y(top) }),
      turn.prompt && svg("path", { class: "prompt", d: `M${x(at + 0.5)} ${y(0) + 4}l4 8h-8z` }),
      worst && svg("g", { class: `flag ${worst.severity}`, transform: `translate(${x(at + 0.5)} 11)` },
        svg("circle", { r: 9 }), svg("text", { y: 4, "text-anchor": "middle" }, DATA.signs[worst.severity])),
    ];
  }

  const figure = chart({
    title: "The context's partitions on each turn",
    labels: turns.map((turn) => String(turn.number)),
    top,
    draw: (scales) => [
      stacked(lowestFirst.map((name) =>
        ({ colour: colourOf(name), values: turns.map((turn) => turn.partitions[name] ?? 0) })), scales),
      inView && line(turns.map((turn) => (turn.window && turn.window <= top ? turn.window : null)), scales,
        { class: "window" }, { steps: true }),
      turns.map((turn, at) => marks(turn, at, scales)),
    ],
    describe(at) {
      const turn = turns[at];
      return [
        h("b", [`turn ${turn.number}`, ...turn.events].join(" · ")),
        turn.prompt && h("p.asked", turn.prompt),
        Object.entries(turn.partitions).map(([name, tokens]) => tipRow(colourOf(name), name, amount(tokens, turn.exact))),
        found(turn).map((one) => h("p", sign(one.severity), one.rule)),
      ];
    },
    choose: (at) => move({ turn: turns[at].number }),
  });
  const key = legend([
    ...lowestFirst.map((name) => [swatch(colourOf(name)), name]),
    [h("span.glyph", "▲"), "prompt"],
    [h("span.glyph", "┆"), "compaction"],
    [inView && h("span.glyph.error", "╌"), windowName ? `${windowName}${inView ? "" : ", far above"}` : "window unknown"],
  ]);
  return [figure, key];
}

function costChart({ turns }) {
  const layers = [
    { name: "read from the cache", colour: CACHED, values: turns.map((turn) => turn.cached ?? 0) },
    { name: "not from the cache", colour: UNCACHED, values: turns.map((turn) => Math.max(turn.total - (turn.cached ?? 0), 0)) },
  ];
  const shared = {
    labels: turns.map((turn) => String(turn.number)),
    height: 190,
    describe: (at) => [h("b", `turn ${turns[at].number}`), h("p", turns[at].spent)],
    choose: (at) => move({ turn: turns[at].number, at: "turn" }),
  };
  const dollars = turns.map((turn) => turn.dollars ?? 0);
  const card = (title, top, more, key) => h("div.card", h("h3", title), chart({ title, top, ...shared, ...more }), key);
  return h("div.cards.wide",
    dollars.some(Boolean) && card("Cost of each turn", Math.max(...dollars), {
      format: money,
      draw: (scales) => stacked([{ colour: "var(--accent)", values: dollars }], scales),
    }),
    turns.some((turn) => turn.cached !== null) && card("Input tokens of each turn",
      Math.max(...turns.map((turn) => turn.total)), { draw: (scales) => stacked(layers, scales) },
      legend(layers.map(({ name, colour }) => [swatch(colour), name]))));
}

function turnPanel(session, thread, turn, { tab, block }) {
  const at = thread.turns.indexOf(turn);
  const sought = block === undefined ? null : Number(block);
  const tabs = {
    blocks: [`Blocks (${number(placesOf(turn).length)})`, () => blockList(session, turn, sought)],
    changes: [`Changes (${number(turn.changes.length)})`, () => changeList(session, thread, turn, sought)],
    reply: ["Reply", () => replyList(session, turn, sought)],
  };
  const open = Object.hasOwn(tabs, tab) ? tab : tabHolding(turn, sought);
  const step = (by, label, name) => h("button",
    { id: name, "aria-label": `${name} turn`, disabled: !thread.turns[at + by], onclick: () => move({ turn: thread.turns[at + by].number }) },
    label);
  return [
    h("header",
      step(-1, "←", "previous"), step(1, "→", "next"), h("h3", { "aria-live": "polite" }, `Turn ${turn.number}`),
      turn.events.map((event) => h("span.tag", event)),
      h("nav.tabs", Object.entries(tabs).map(([name, [title]]) =>
        h("button", { id: `tab-${name}`, "aria-pressed": String(name === open), onclick: () => move({ tab: name }) }, title)))),
    h("p.dim", [turn.size, turn.spent, turn.about].filter(Boolean).join(" · ")),
    h("div.list", tabs[open][1]()),
  ];
}
