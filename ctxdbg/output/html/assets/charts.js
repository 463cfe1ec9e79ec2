// Charts over a row of equal columns, such as turns or days. They are drawn again when the width changes.

const MARGIN = { left: 48, right: 12, top: 26, bottom: 34 };

function ticksUpTo(top, wanted) {
  const unit = 10 ** Math.floor(Math.log10(top / wanted));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => top / size <= wanted);
  return Array.from({ length: Math.floor(top / step + 1e-9) + 1 }, (_, at) => at * step);
}

const compact = (value) => value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const money = (value) => `$${value >= 0.01 && value < 10 ? value.toFixed(2) : compact(value)}`;

/** `draw` gets the scales, and returns the marks. `describe` returns a column's tooltip. */
function chart({ title, labels, top, height = 280, format = compact, draw, describe, choose }) {
  const [canvas, tip] = [h("div", { style: { height: `${height}px` } }), h("div.tip", { hidden: true })];
  const [hover, cursor] = [svg("rect", { class: "hover" }), svg("rect", { class: "cursor" })];
  const root = h("figure.chart", { role: "img", "aria-label": title }, canvas, tip);
  let [column, chosen] = [0, null];
  const x = (at) => MARGIN.left + at * column;
  const y = (value) => height - MARGIN.bottom - (value / (top || 1)) * (height - MARGIN.top - MARGIN.bottom);

  function cover(rect, at) {
    const width = at === null ? 0 : Math.max(column, 2);
    fill(rect, { x: x(at ?? 0), width, y: MARGIN.top, height: y(0) - MARGIN.top }, []);
  }

  function axes(width) {
    const longest = Math.max(...labels.map((label) => label.length));
    const least = (longest * 7 + 28) / column;
    const every = least <= 1 ? 1 : Math.ceil(ticksUpTo(least * 10, 10)[1]);
    const named = (at) => (labels[0] === "1" && every >= 5 ? at + 1 : at) % every === 0;
    return [
      ticksUpTo(top || 1, 5).map((value) => [
        svg("line", { class: "grid", x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
        svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)),
      ]),
      labels.map((label, at) => named(at) &&
        svg("text", { x: x(at + 0.5), y: height - 6, "text-anchor": "middle" }, label)),
    ];
  }

  new ResizeObserver(([{ contentRect: { width } }]) => {
    column = (width - MARGIN.left - MARGIN.right) / labels.length;
    if (column <= 0) return;
    replace(canvas, svg("svg", { width, height }, axes(width), draw({ x, y, column }), hover, cursor));
    cover(cursor, chosen);
  }).observe(root);

  const offset = (event) => event.clientX - root.getBoundingClientRect().left;
  const under = (event) =>
    Math.max(0, Math.min(labels.length - 1, Math.floor((offset(event) - MARGIN.left) / column)));
  fill(root, {
    onclick: choose && ((event) => choose(under(event))),
    onpointermove(event) {
      cover(hover, under(event));
      replace(tip, describe(under(event))).hidden = false;
      const beside = offset(event) + (offset(event) > root.clientWidth / 2 ? -tip.offsetWidth - 14 : 14);
      tip.style.left = `${Math.max(beside, 0)}px`;
    },
    onpointerleave() {
      cover(hover, null);
      tip.hidden = true;
    },
  }, []);
  root.classList.toggle("clickable", Boolean(choose));
  return Object.assign(root, { select: (at) => cover(cursor, (chosen = at)) });
}

/** Layers of {colour, values}, the lowest first. Wide columns stand apart as bars. */
function stacked(layers, { x, y, column }) {
  const gap = column > 9 ? column * 0.1 : 0;
  const floors = layers[0]?.values.map(() => 0);
  return layers.map(({ colour, values }) => {
    const boxes = values.map((value, at) => {
      const [bottom, upper] = [y(floors[at]), y((floors[at] += value))];
      return value ? `M${x(at) + gap} ${bottom}V${upper}H${x(at + 1) - gap}V${bottom}Z` : "";
    });
    return svg("path", { d: boxes.join(""), fill: colour });
  });
}

/** A line through the values, with a break at each null. */
function line(values, { x, y }, properties, { steps = false } = {}) {
  const points = values.map((value, at) => {
    if (value === null) return "";
    const start = (values[at - 1] ?? null) === null ? "M" : "L";
    return steps ? `${start}${x(at)} ${y(value)}H${x(at + 1)}` : `${start}${x(at + 0.5)} ${y(value)}h0`;
  });
  return svg("path", { d: points.join(""), fill: "none", ...properties });
}

const legend = (entries) => h("p.legend", entries.map(([mark, name]) => h("span", mark, name)));
const tipRow = (colour, name, value) => h("div.row", swatch(colour), h("span.name", name), h("b", value));
