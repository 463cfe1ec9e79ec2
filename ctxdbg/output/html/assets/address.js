// The part of the address after # holds everything that is open, so every view can be shared as a link.

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Returns a link. By default it keeps only the open session; pass `kept` to keep something else. */
function link(changes, kept = { session: address().session }) {
  const given = Object.entries({ ...kept, ...changes }).filter(([, value]) => (value ?? "") !== "");
  return `#${new URLSearchParams(given)}`.replaceAll("%2C", ",");
}

/** Shows another turn or tab without adding a step to the browser's history. */
function move(changes) {
  location.replace(link({ at: null, block: null, finding: null, ...changes }, address()));
}

/** Returns the items of a list in the address, such as the open blocks. The newest is last. */
const listInAddress = (name) => address()[name]?.split(",") ?? [];

/** Returns a click handler for a <summary>, which adds its row to a list in the address or removes it. */
function rememberOpen(name, item, changes) {
  return ({ currentTarget }) => {
    const others = listInAddress(name).filter((other) => other !== String(item));
    const items = currentTarget.parentNode.open ? others : [...others, item];
    history.replaceState(null, "", link({ ...changes, [name]: items.join(",") }, address()));
  };
}

/** Returns a link to a finding's evidence. `index` is its position in the session's findings. */
function evidenceLink({ thread, turn, block }, index, kept) {
  return link({ thread, turn, block, finding: index, at: "turn" }, kept);
}
