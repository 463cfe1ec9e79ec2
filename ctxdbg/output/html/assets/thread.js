// One thread: the charts of its context and of its cost, turn by turn.

const RESETS = ["compacted", "restarted", "shrank", "hand-off"];
const CACHED = "#14a394";
const UNCACHED = "#e8833a";

function contextChart(thread, findings) {
  const { turns } = thread;
  const peak = turns.find((turn) => turn.number === thread.peak);
  // A window far above the context would flatten the chart, so only the legend names it.
  const inView = peak.window && peak.total >= peak.window / 4;
  const names = Object.keys(DATA.colours).filter((name) => turns.some((turn) => turn.partitions[name]));
  const lowestFirst = [...names].sort((a, b) => (b === "unlogged") - (a === "unlogged"));
  const colourOf = (name) => (name === "unlogged" ? "var(--unlogged)" : DATA.colours[name]);
  const faultsAt = (turn) => findings.filter((finding) => finding.turn === turn.number && finding.severity !== "note");
  const windowName = peak.window && `${peak.compacts ? "the client compacts near" : "context window:"} ${number(peak.window)} tokens`;
  const top = Math.max(peak.total, inView ? peak.window : 0) * 1.04;

  function marks(turn, at, { x, y }) {
    const [worst] = faultsAt(turn);
    return [
      turn.events.some((event) => RESETS.includes(event)) &&
        svg("line", { class: "reset", x1: x(at), x2: x(at), y1: y(0), y2: y(top) }),
      turn.prompt && svg("path", { class: "prompt", d: `M${x(at + 0.5)} ${y(0) + 4}l4 8h-8z` }),
      worst && svg("g", { class: `flag ${worst.severity}`, transform: `translate(${x(at + 0.5)} 11)` },
        svg("circle", { r: 9 }), svg("text", { y: 4, "text-anchor": "middle" }, DATA.signs[worst.severity])),
    ];
  }

  const figure = chart({
    title: "The tokens in the context on each turn, by kind of content",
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
        Object.entries(turn.partitions).map(([name, tokens]) =>
          tipRow(colourOf(name), DATA.partitions[name], amount(tokens, turn.exact))),
        faultsAt(turn).map((finding) => h("p", sign(finding.severity), finding.rule)),
      ];
    },
    choose: (at) => move({ turn: turns[at].number }),
  });
  const key = legend([
    ...lowestFirst.map((name) => [swatch(colourOf(name)), DATA.partitions[name]]),
    [h("span.glyph", "▲"), "the user wrote"],
    [h("span.glyph", "┆"), "compaction"],
    [inView && h("span.glyph.error", "╌"), windowName ? `${windowName}${inView ? "" : " (above the chart)"}` : "context window unknown"],
  ]);
  return [figure, key];
}

function costChart({ turns }) {
  const layers = [
    { name: "read from the cache", colour: CACHED, values: turns.map((turn) => turn.cached ?? 0) },
    { name: "not cached", colour: UNCACHED, values: turns.map((turn) => Math.max(turn.total - (turn.cached ?? 0), 0)) },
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
