// Shows what the address names. The page is built anew only for another session or thread.

let shown = {};

function privacy() {
  if (!DATA.excerpts) return h("span.tag", "Holds no prompt text");
  return h("span.tag.warning", DATA.redacted ? "Holds prompts, with secrets replaced" : "Holds prompts");
}

function show() {
  const wanted = address();
  const session = DATA.sessions[Number(wanted.session ?? NaN)] ?? (DATA.fleet ? null : DATA.sessions[0]);
  const threads = session?.threads ?? [];
  const thread = threads.find((one) => one.name === wanted.thread) ?? threads.find((one) => one.main) ?? threads[0];
  const focused = document.activeElement?.id;
  if (!shown.page || shown.thread !== thread) {
    const page = session ? sessionPage(session, thread) : fleetPage(DATA.fleet);
    shown = { page, thread };
    document.title = `${page.title} · ctxdbg`;
    replace(document.getElementById("page"), page.content, h("footer.dim", `Made by ctxdbg ${DATA.version}. A figure with ~ is an estimate.`));
    scrollTo(0, 0);
  }
  const within = (at) => link({ at, block: null }, wanted);
  replace(document.getElementById("bar"),
    h("b", "ctxdbg"),
    h("nav", session && DATA.fleet && h("a", { href: "#" }, "← All sessions"),
      Object.entries(shown.page.sections).map(([at, title]) => h("a", { id: `to-${at}`, href: within(at) }, title))),
    privacy());
  for (const heading of document.querySelectorAll("h2 a")) heading.href = within(heading.closest("section").id);
  shown.page.update?.(wanted);
  document.getElementById(focused)?.focus({ preventScroll: true });
  // A link to a turn shows the chart above it too.
  const target = wanted.at === "turn" && innerHeight > 800 ? "context" : wanted.at;
  if (target) document.getElementById(target)?.scrollIntoView();
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || !shown.page.step || event.altKey || event.metaKey || event.ctrlKey || event.target.matches("select")) return;
  event.preventDefault();
  shown.page.step(event.shiftKey ? by * 10 : by);
});
show();
if (address().turn && !address().at) document.getElementById("context")?.scrollIntoView();
