// The sentence at hand: marking it, answering it, and moving between sentences.
const DRAFT = "chaintag-draft";
let shown = null; // the sentence as the service gave it
let spans = []; // its marks now
let edits = []; // its earlier marks, for undoing
const answered = []; // this tab's answers, each with the sentence as it was before
let chosen = 0; // the type that marks get
let selection = null; // from `anchor` to `cursor`, which are tokens
let isDragging = false, isBusy = false, retry = null;

function show(sentence, draft) {
  [shown, selection, isDragging] = [sentence, null, false];
  [spans, edits] = [draft ?? sentence?.spans ?? [], []];
  byId("card").hidden = !sentence;
  byId("done").hidden = !!sentence;
  if (sentence) {
    for (const side of ["before", "after"]) {
      const context = sentence[side].join(" ");
      byId(side).replaceChildren(Object.assign(element("p", "", context), { dir: "auto" }));
    }
    say("why", reason(sentence));
    say("place", sentence.file.split(/[\\/]/).at(-1) + (sentence.line ? `, line ${sentence.line}` : ""));
    byId("place").title = sentence.file;
  }
  draw();
  if (document.activeElement !== byId("query")) byId("sentence").focus({ preventScroll: true });
  byId("types").scrollIntoView({ block: "nearest" });
  watchProgress();
  search();
}

function reason({ verdict, is_held_out, is_ranked, suggestion }) {
  if (verdict) return `You ${verdict === "skip" ? "skipped" : "accepted"} this earlier`;
  if (suggestion) return "The other data speaks against a label here";
  if (is_held_out) return "Drawn at random, to measure the model";
  return is_ranked ? "Chosen to teach the model" : "";
}

function draw() {
  byId("accept").disabled = byId("skip").disabled = !shown;
  byId("earlier").disabled = !!shown && !shown.earlier;
  byId("later").disabled = !shown?.verdict;
  [...byId("types").children].forEach((button, type) => (button.ariaPressed = type === chosen));
  if (shown && !areSame(spans, shown.spans)) sessionStorage[DRAFT] = JSON.stringify({ ...shown, spans });
  else sessionStorage.removeItem(DRAFT);
  if (!shown) return;
  byId("sentence").className = `text ${colour(types[chosen][0])}`;
  byId("sentence").replaceChildren(...markedWords(shown, spans));
  drawSelection();
  drawSuggestion(shown.suggestion);
}

function drawSelection() {
  const { start, end } = selected() ?? {};
  for (const { dataset, classList } of byId("sentence").querySelectorAll("span")) {
    classList.toggle("selected", (start <= dataset.token && dataset.token < end) || (start < dataset.gap && dataset.gap < end));
    classList.toggle("cursor", !isDragging && +dataset.token === selection?.cursor);
  }
}

function drawSuggestion(suggestion) {
  byId("advice").hidden = !suggestion;
  if (!suggestion) return;
  byId("suggest").disabled = areSame(spans, suggestion);
  const nodes = markedWords(shown, suggestion);
  for (const { span, dataset, classList } of nodes) {
    classList.toggle("differs", span ? !spans.some((mark) => isSame(mark, span)) : spans.some((mark) => covers(mark, dataset.token)));
  }
  byId("suggestion").replaceChildren(...nodes);
}

function showTypes() {
  const buttons = types.map(([name, meaning], type) => {
    const key = type < 9 ? [element("kbd", "", type + 1), " "] : [];
    const button = element("button", colour(name), ...key, element("bdi", "", name), element("span", "note"));
    return Object.assign(button, { title: meaning, onclick: () => choose(type) });
  });
  byId("types").replaceChildren(...buttons);
}

// Marking

function edit(marks) {
  if (!shown || isBusy) return;
  if (!areSame(marks, spans)) edits.push(spans);
  spans = marks;
  if (selection) selection.anchor = selection.cursor;
  draw();
}

function selected() {
  const ends = selection && [selection.anchor, selection.cursor];
  return ends && { start: Math.min(...ends), end: Math.max(...ends) + 1 };
}

// One word of a mark stands for all of it. With `toggles`, a mark of the chosen type is removed.
function mark(toggles) {
  const range = selected(), label = types[chosen][0];
  if (!range) return draw();
  const old = range.end - range.start === 1 && spans.find((span) => covers(span, range.start));
  const others = without(spans, range);
  edit(toggles && old?.label === label ? others : [...others, { ...(old || range), label }]);
}

function choose(type) {
  if (type >= types.length) return;
  chosen = type;
  mark(false);
}

function moveCursor(step, extend) {
  if (!shown) return;
  if (getComputedStyle(byId("sentence")).direction === "rtl") step = -step;
  const last = shown.words.length - 1;
  const cursor = selection ? Math.max(0, Math.min(last, selection.cursor + step)) : step > 0 ? 0 : last;
  selection = { anchor: extend && selection ? selection.anchor : cursor, cursor };
  drawSelection();
}

function tokenAt({ clientX, clientY }) {
  const distance = (box) => Math.hypot(Math.max(box.left - clientX, 0, clientX - box.right), 3 * Math.max(box.top - clientY, 0, clientY - box.bottom));
  let best = { away: Infinity };
  for (const word of byId("sentence").querySelectorAll("[data-token]")) {
    const away = Math.min(...[...word.getClientRects()].map(distance));
    if (away < best.away) best = { away, token: +word.dataset.token };
  }
  return best;
}

byId("sentence").onpointerdown = (event) => {
  if (event.button || isBusy) return;
  if (event.target.matches(".label")) return edit(without(spans, event.target.parentNode.span));
  const { away, token } = tokenAt(event);
  [selection, isDragging] = away < 24 ? [{ anchor: token, cursor: token }, true] : [null, false];
  byId("sentence").setPointerCapture(event.pointerId);
  drawSelection();
};
byId("sentence").onpointermove = (event) => {
  if (!isDragging) return;
  selection.cursor = tokenAt(event).token;
  drawSelection();
};
byId("sentence").onpointerup = byId("sentence").onpointercancel = (event) => {
  if (!isDragging) return;
  if (event.type === "pointerup") mark(true);
  [selection, isDragging] = [null, false];
  drawSelection();
};

// Answering. The page stays as it is until the service has replied.

async function attempt(work, failure = "") {
  if (isBusy) return;
  byId("card").ariaBusy = isBusy = true;
  try {
    await work();
    retry = null;
  } catch (error) {
    retry = () => attempt(work, failure);
    byId("retry").hidden = error.status === 409; // that would take the other tab's answer unseen
    say("fault", failure + error.message);
  }
  byId("trouble").hidden = !retry;
  byId("card").ariaBusy = isBusy = false;
}

const fetchSentence = async (id) => (await call("sentence", { id })).sentence;

async function send({ id, revision }, verdict, marks) {
  try {
    return await call("answer", { id, revision, verdict, spans: marks });
  } catch (error) {
    if (error.status !== 409) throw error;
    show(await fetchSentence(id));
    edits.push(marks);
    answered.splice(0, Infinity, ...answered.filter(({ before }) => before.id !== id));
    error.message = "Another tab has answered this sentence, as shown. Accept that, or undo to get your own marks back.";
    throw error;
  }
}

function answer(verdict) {
  if (!shown) return;
  attempt(async () => {
    const before = shown, { revision, sentence } = await send(before, verdict, spans);
    answered.push({ before, revision, marks: spans });
    show(sentence);
  }, "Not saved. ");
}

// The last change to the marks, or else the last answer, whose marks come back unsaved.
function undo() {
  if (isBusy) return;
  if (edits.length) return (spans = edits.pop()), draw();
  attempt(async () => {
    const last = answered.at(-1) ?? (await latestAnswer());
    if (!last) return;
    const { id, verdict, spans: earlier } = last.before;
    await send({ id, revision: last.revision }, verdict ?? "withdraw", earlier ?? []);
    answered.pop();
    const sentence = await fetchSentence(id);
    show(sentence, verdict ? null : last.marks);
  }, "Not undone. ");
}

async function latestAnswer() {
  const [last] = (await call("progress", { answers: 1 })).answers;
  return last && { before: { id: last.id }, revision: last.revision, marks: last.verdict === "accept" ? last.spans : null };
}

const drafts = new Map(); // the unsaved marks of sentences that were left
function goTo(id) {
  attempt(async () => {
    const sentence = await fetchSentence(id instanceof Function ? await id() : id);
    if (shown) drafts.set(`${shown.id} ${shown.revision}`, areSame(spans, shown.spans) ? null : spans);
    document.activeElement.blur();
    show(sentence, drafts.get(`${sentence?.id} ${sentence?.revision}`));
  });
}

const actions = {
  accept: () => answer("accept"),
  skip: () => answer("skip"),
  undo,
  earlier: () => (shown ? shown.earlier && goTo(shown.earlier) : goTo(async () => (await latestAnswer())?.before.id)),
  later: () => shown?.verdict && goTo(shown.later),
  suggest: () => shown?.suggestion && edit(shown.suggestion),
  retry: () => retry?.(),
};
for (const [id, act] of Object.entries(actions)) byId(id).onclick = act;
// After a click, Enter must accept the sentence and not press that button again.
document.onclick = ({ detail, target }) => detail && !target.closest("input") && byId("sentence").focus({ preventScroll: true });

const unmark = () => selection && edit(without(spans, selected()));
const KEYS = {
  enter: actions.accept, s: actions.skip, u: undo, b: actions.earlier, n: actions.later, a: actions.suggest,
  " ": () => mark(true), delete: unmark, backspace: unmark,
  t: () => choose((chosen + 1) % types.length),
  arrowleft: ({ shiftKey }) => moveCursor(-1, shiftKey),
  arrowright: ({ shiftKey }) => moveCursor(1, shiftKey),
  escape: () => ((selection = null), (isDragging = false), drawSelection(), byId("sentence").focus()),
  "/": () => byId("query").select(),
};

document.onkeydown = (event) => {
  // Keys are also known by their places, for layouts without Latin letters or with shifted digits.
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase();
  const key = /^[ -~]+$/.test(event.key) && !(place > 0 && !KEYS[event.key]) ? event.key.toLowerCase() : place;
  if (event.target.matches("input") && key !== "escape") return;
  if (event.target.matches("button") && (key === "enter" || key === " ")) return;
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const act = isShortcut ? key === "z" && !event.shiftKey && undo : key > 0 ? () => choose(key - 1) : KEYS[key];
  if (!act) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) act(event); // a held key must accept nothing unseen
};

attempt(async () => {
  const draft = JSON.parse(sessionStorage[DRAFT] ?? "null"), first = await call("sentence", {});
  const drafted = draft && (await fetchSentence(draft.id).catch(() => null));
  types = first.types;
  showTypes();
  const fits = drafted && drafted.revision === draft.revision && `${drafted.words}` === `${draft.words}`;
  if (fits) show(drafted, draft.spans);
  else show(first.sentence);
});
