// Shows what the address names. The page is rebuilt only when the session or the thread changes.

let shown = {};

function privacyTag() {
  if (!DATA.excerpts) return h("span.tag", "Contains no prompt text");
  return h("span.tag.warning", DATA.redacted ? "Contains prompts, with secrets replaced" : "Contains prompts");
}

function buildPage(wanted) {
  const session = DATA.sessions[Number(wanted.session ?? NaN)] ?? (DATA.fleet ? null : DATA.sessions[0]);
  const threads = session?.threads ?? [];
  const thread = threads.find(({ name }) => name === wanted.thread) ?? threads.find(({ main }) => main) ?? threads[0];
  if (shown.page && shown.thread === thread) return false;
  const page = session ? sessionPage(session, thread) : fleetPage(DATA.fleet);
  shown = { page, session, thread };
  document.title = `${page.title} · ctxdbg`;
  replace(document.getElementById("page"), page.content,
    h("footer.dim", `Made by ctxdbg ${DATA.version}. A number with ~ is an estimate.`));
  scrollTo(0, 0);
  return true;
}

function showNavigation(wanted) {
  const sectionLink = (at) => link({ at, block: null, finding: null, fault: null }, wanted);
  const links = Object.entries(shown.page.sections).map(([at, title]) => h("a", { href: sectionLink(at) }, title));
  replace(document.getElementById("bar"),
    h("b", "ctxdbg"), h("nav", shown.session && DATA.fleet && h("a", { href: "#" }, "← All sessions"), links), privacyTag());
  for (const heading of document.querySelectorAll("h2 a")) heading.href = sectionLink(heading.closest("section").id);
}

/** Scrolls to what the address names and moves the focus there, so that Tab goes on from that place. */
function goTo({ at }, openedRow) {
  const target = document.getElementById(at);
  const showsChartToo = at === "turn" && !openedRow && innerHeight > 800;
  (showsChartToo ? document.getElementById("context") : target)?.scrollIntoView();
  openedRow?.scrollIntoView({ block: "nearest" });
  (openedRow ?? target)?.focus({ preventScroll: true });
}

function show() {
  const wanted = address();
  const [focused, isFirstView] = [document.activeElement, !shown.page];
  const isNewPage = buildPage(wanted);
  showNavigation(wanted);
  const openedRow = shown.page.update(wanted);
  if (wanted.at) goTo(wanted, openedRow);
  else if (isNewPage && wanted.turn) goTo({ at: "turn" }, openedRow);
  else if (isNewPage && !isFirstView) document.querySelector("h1").focus();
  else if (!focused.isConnected) document.getElementById("turn")?.focus({ preventScroll: true });
  // A button or a menu that was drawn again keeps the focus.
  if (focused.matches("button, select")) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
// A link to the current address raises no hashchange, but the reader may have scrolled away since.
addEventListener("click", (event) => {
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (opensElsewhere || event.target.closest("a")?.href !== location.href) return;
  event.preventDefault();
  show();
});
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const isForBrowser = event.altKey || event.metaKey || event.ctrlKey || event.target.matches("select, .scroll");
  if (!by || !shown.page.step || isForBrowser) return;
  event.preventDefault();
  shown.page.step(event.shiftKey ? by * 10 : by);
});
show();
