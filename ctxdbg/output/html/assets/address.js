// What is shown is all in the address, so that every view has a link.

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** A link within the open session. It starts afresh but for the session, unless `kept` says more. */
function link(changes, kept = { session: address().session }) {
  const given = Object.entries({ ...kept, ...changes }).filter(([, value]) => (value ?? "") !== "");
  return `#${new URLSearchParams(given)}`;
}

/** Changes the address without a step in the history, as for each press of an arrow key. */
function move(changes) {
  location.replace(link({ at: null, block: null, ...changes }, address()));
}
