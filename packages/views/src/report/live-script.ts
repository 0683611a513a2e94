/**
 * What a served page runs. It asks for the page again, replaces only the parts that differ, and keeps the reader's
 * place: the open folds, the focus, and whatever is at the top of the window. test/real/browser runs it.
 */
export const LIVE_SCRIPT = `"use strict";
const main = document.querySelector("main");
const served = new Map(Array.from(main.children, (part) => [part.id, part.outerHTML]));
let version = "";

function show(next) {
  const anchors = Array.from(main.querySelectorAll("[id]"))
    .filter((one) => one.checkVisibility())
    .map((one) => [one.id, one.getBoundingClientRect().top])
    .sort(([, one], [, other]) => Math.abs(one) - Math.abs(other));
  const isAtTop = scrollY === 0;
  const open = Array.from(main.querySelectorAll("details[id][open]"), ({ id }) => id);
  const focused = document.activeElement?.closest("details")?.id;
  const parts = Array.from(next.querySelector("main").children, (part) => {
    const isSame = served.get(part.id) === part.outerHTML;
    served.set(part.id, part.outerHTML);
    return (isSame && document.getElementById(part.id)) || part;
  });
  for (const part of Array.from(main.children)) if (!parts.includes(part)) part.remove();
  parts.forEach((part, index) => main.children[index] === part || main.insertBefore(part, main.children[index] ?? null));
  document.title = next.title;
  const unfold = (one) => {
    for (let fold = one?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  };
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (focused && document.activeElement === document.body)
    document.getElementById(focused)?.querySelector("summary").focus({ preventScroll: true });
  const [id, top] = anchors.find(([one]) => document.getElementById(one)) ?? [];
  if (!id || isAtTop) return;
  // Newer sprints may have pushed it into the fold of earlier ones.
  const anchor = document.getElementById(id);
  unfold(anchor.parentElement);
  scrollBy(0, anchor.getBoundingClientRect().top - top);
}

async function refresh() {
  try {
    const response = await fetch("/", { headers: { "If-None-Match": version } });
    if (response.status === 200 && getSelection().isCollapsed) {
      show(new DOMParser().parseFromString(await response.text(), "text/html"));
      version = response.headers.get("ETag");
    }
    document.body.classList.toggle("stale", response.status >= 400);
  } catch {
    document.body.classList.add("stale");
  }
  setTimeout(refresh, document.hidden ? 10000 : 1000);
}

document.documentElement.style.overflowAnchor = "none";
setTimeout(refresh, 1000);
`;
