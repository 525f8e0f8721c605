// Keeps a page fresh: it asks for the page again, and changes only what differs, so focus and selection stay.
// Logs arrive by a stream, and only ever become text nodes.

const PAUSE_MS = 1000;
const MAX_LOG_LINES = 5000;
const HUES = 6;

const pulse = document.querySelector("#pulse");
let paused = false;
let log = { pane: null, stream: null };

function morph(present, wanted) {
  if (present.nodeType !== Node.ELEMENT_NODE) {
    if (present.nodeValue !== wanted.nodeValue) present.nodeValue = wanted.nodeValue;
    return;
  }
  if (present.dataset.stream || present.isEqualNode(wanted)) return;
  for (const name of present.getAttributeNames()) if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  }

  // A child is known by its id. Those without one are paired in order, by their tag.
  const key = (node) => node.id || node.nodeName;
  const spare = new Map();
  for (const node of present.childNodes) spare.set(key(node), [...(spare.get(key(node)) ?? []), node]);
  const pairs = [...wanted.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();

  // What holds the focus or a log is never moved, which would reset it. The others move around it.
  const pinned = (node) => node.contains(document.activeElement) || node.contains(log.pane);
  let next = present.firstChild;
  for (const [kept, fresh] of pairs) {
    if (kept) morph(kept, fresh);
    if (kept && (kept === next || (pinned(kept) && follows(kept, next)))) next = kept.nextSibling;
    else present.insertBefore(kept ?? fresh, next);
  }
}

function follows(node, other) {
  return other !== null && Boolean(other.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING);
}

function show(state) {
  pulse.className = state.toLowerCase();
  if (pulse.firstChild.textContent !== state) pulse.firstChild.textContent = state;
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
    if (response.status === 502) throw new Error("The cluster does not answer, so the page is left as it is.");
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (paused) return;
    morph(document.querySelector("main"), page.querySelector("main"));
    document.title = page.title;
    show("Live");
  } catch {
    if (!paused) show("Offline");
  }
}

function append(pane, lines) {
  const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
  pane.append(...lines.slice(-MAX_LOG_LINES));
  for (let excess = pane.childElementCount - MAX_LOG_LINES; excess > 0; excess--) pane.firstChild.remove();
  if (atEnd) pane.scrollTop = pane.scrollHeight;
}

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

// A hidden tab lets go of its stream, since a browser allows only six connections to one site.
function followLog() {
  const pane = document.hidden ? null : document.querySelector("[data-stream]");
  if (pane === log.pane) return;
  log.stream?.close();
  log = { pane, stream: pane && new EventSource(pane.dataset.stream) };
  if (!pane) return;

  const { stream } = log;
  const hues = new Map();
  let waiting = [];
  const add = (lines) => {
    if (!waiting.length) setTimeout(() => append(pane, waiting.splice(0)), 50);
    waiting = waiting.concat(lines).slice(-MAX_LOG_LINES);
  };
  stream.addEventListener("open", () => pane.replaceChildren());
  stream.addEventListener("end", () => stream.close());
  stream.addEventListener("remark", ({ data }) => add([element("div", "remark", JSON.parse(data).sentence)]));
  stream.addEventListener("lines", ({ data }) => {
    const { source, lines } = JSON.parse(data);
    if (!hues.has(source)) hues.set(source, `hue-${hues.size % HUES}`);
    add(lines.map((line) => element("div", "", element("span", hues.get(source), `[${source}] `), line)));
  });
}

pulse.hidden = false;
pulse.addEventListener("click", () => show((paused = !paused) ? "Paused" : "Live"));
document.addEventListener("visibilitychange", followLog);
document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

for (;;) {
  followLog();
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (!paused && !document.hidden) await refresh();
}
