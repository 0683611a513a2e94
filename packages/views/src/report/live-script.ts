/**
 * What a served page runs. It asks for the page again and edits the one on show to match, node by node. A node that is
 * still wanted stays where it is, so a selection, the focus and an open fold last by themselves. Then it scrolls, to keep
 * in its place what the reader was looking at. test/real/browser runs it.
 */
export const LIVE_SCRIPT = `"use strict";
const main = document.querySelector("main");
const PATIENCE_MS = 30000;
let [version, title] = ["", document.title];

function addCopyButtons(root) {
  for (const command of root.querySelectorAll("code.command")) {
    const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
    button.setAttribute("aria-label", "Copy " + command.textContent);
    command.after(button);
  }
}

main.addEventListener("click", async ({ target }) => {
  if (!target.matches("button.copy")) return;
  const command = target.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 2000);
  } catch {
    getSelection().selectAllChildren(command);
  }
});

/** An item of a list goes by the id of the fold in it. */
const keyOf = (node) => node.id || (node.localName === "li" && node.firstChild?.id && "item " + node.firstChild.id);
const kindOf = (node) => [node.nodeName, node.getAttribute?.("class"), node.getAttribute?.("href")].join();

/** Only the characters that differ, since a selection inside what is replaced would be lost. */
function editText(node, text) {
  const shorter = Math.min(node.length, text.length);
  let [start, end] = [0, 0];
  while (start < shorter && node.data[start] === text[start]) start++;
  while (start + end < shorter && node.data.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, node.length - start - end, text.slice(start, text.length - end));
}

function edit(node, wanted, keyed, held) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) return editText(node, wanted.data);
  for (const name of node.getAttributeNames()) if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  const free = Array.from(node.childNodes).filter((child) => !keyOf(child));
  const take = (suits) => {
    const index = free.findIndex(suits);
    return index < 0 ? undefined : free.splice(index, 1)[0];
  };
  const children = Array.from(wanted.childNodes);
  const matches = children
    .map((child) => (keyOf(child) ? keyed.get(keyOf(child)) : take((one) => one.isEqualNode(child))))
    .map((match, index) => {
      const child = children[index];
      return match ?? (keyOf(child) ? undefined : take((one) => kindOf(one) === kindOf(child))) ?? document.importNode(child);
    });
  const kept = new Set(matches);
  for (const child of Array.from(node.childNodes)) if (!kept.has(child)) child.remove();
  let next = node.firstChild;
  matches.forEach((match, index) => {
    // To move a node is to lose the focus and the selection in it, so its siblings move instead.
    if (match.parentNode === node && held.some((one) => match.contains(one)))
      while (next !== match) {
        next = next.nextSibling;
        next.previousSibling.remove();
      }
    if (match === next) next = next.nextSibling;
    else node.insertBefore(match, next);
    edit(match, children[index], keyed, held);
  });
}

/** What is in view: the focus first, then the selection, then the rest from the top. The page's own top stays its top. */
function anchorsAmong(held) {
  const inView = (one) => {
    const { top, bottom } = one.getBoundingClientRect();
    return top >= 0 && bottom > 0 && top < innerHeight && one.checkVisibility();
  };
  const elements = held.map((node) => (node.nodeType === Node.ELEMENT_NODE ? node : node.parentElement));
  const blocks = scrollY === 0 ? [] : main.querySelectorAll("[id], p, tr, dd, pre, figure");
  const above = Array.from(scrollY === 0 ? [] : main.children).filter((part) => part.getBoundingClientRect().top < 0);
  const anchors = [...[...elements, ...blocks].filter(inView), ...above.reverse()];
  return anchors.map((one) => [one, one.getBoundingClientRect().top]);
}

function show(next) {
  addCopyButtons(next);
  const selection = getSelection();
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = selection;
  const focused = document.activeElement;
  const held = [focused, ...(isCollapsed ? [] : [anchorNode, focusNode])].filter((node) => main.contains(node));
  const anchors = anchorsAmong(held);
  const selected = String(selection);
  const keyed = new Map(Array.from(main.querySelectorAll("[id], li"), (one) => [keyOf(one), one]));
  edit(main, next.querySelector("main"), keyed, held);
  title = next.title;

  // Newer sprints may have pushed any of these into the fold of earlier ones.
  const [anchor, top] = anchors.find(([one]) => one.isConnected) ?? [];
  for (const node of [...held, anchor]) {
    const earlier = node?.parentElement?.closest("details.more > :not(summary)")?.parentElement;
    if (earlier) earlier.open = true;
  }
  if (focused.isConnected && document.activeElement !== focused) focused.focus({ preventScroll: true });
  const fits = (node, offset) => node.isConnected && offset <= (node.length ?? node.childNodes.length);
  if (selected && selection.isCollapsed && fits(anchorNode, anchorOffset) && fits(focusNode, focusOffset))
    selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

async function refresh() {
  let isLive = false;
  try {
    const response = await fetch("/", { headers: { "If-None-Match": version }, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status === 200) {
      show(new DOMParser().parseFromString(await response.text(), "text/html"));
      version = response.headers.get("ETag");
    }
    isLive = response.status < 400;
  } catch {
    // The page says so, and tries again.
  }
  document.body.classList.toggle("stale", !isLive);
  document.title = isLive ? title : "Not live · " + title;
  setTimeout(refresh, document.hidden ? 10000 : 1000);
}

addCopyButtons(main);
document.documentElement.style.overflowAnchor = "none";
setTimeout(refresh, 1000);
`;
