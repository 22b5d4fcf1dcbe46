// The panel beside the sentence: search, progress and earlier answers.
const POLL_MS = 1500, TYPING_MS = 120, LISTED = 20, WORDS_LISTED = 16;
const OUTLOOKS = {
  "too early": "It is too early to say whether more labels help.",
  helps: "More labels still help.",
  "levelled off": "More labels have stopped helping.",
  unclear: "More labels may still help, but too few are held out to be sure.",
};
const drawn = {}; // what each part last showed, since drawing it again would take the focus away
let progress, plotted = null, listed = LISTED, polling, typing, progressTurn = 0, searchTurn = 0;

function hasChanged(part, ...content) {
  const earlier = drawn[part];
  return (drawn[part] = JSON.stringify(content)) !== earlier;
}

function showList(id, sentences, query = "") {
  if (!hasChanged(id, sentences, shown?.id)) return;
  const sought = query.trim().toLowerCase().split(/\s+/)[0];
  const buttons = sentences.map((sentence) => {
    const { words, spans, verdict } = sentence;
    const centre = sought ? words.findIndex((word) => word.toLowerCase().includes(sought)) : spans[0]?.start ?? 0;
    const first = Math.max(Math.min(centre - 4, words.length - WORDS_LISTED), 0);
    const stop = Math.min(first + WORDS_LISTED, words.length);
    const text = element("span", "text", first ? "…" : "", ...markedWords(sentence, spans, first, stop), stop < words.length ? "…" : "");
    if (verdict === "skip" || (verdict && sought)) text.prepend(element("bdi", "note", verdict === "skip" ? "Skipped" : "Accepted"));
    text.dir = "auto";
    const button = element("button", verdict ?? "", text);
    return Object.assign(button, { ariaCurrent: sentence.id === shown?.id, onclick: () => goTo(sentence.id) });
  });
  const focused = [...byId(id).children].indexOf(document.activeElement);
  byId(id).replaceChildren(...buttons);
  buttons[focused]?.focus();
}

async function search() {
  const query = byId("query").value, turn = ++searchTurn;
  try {
    const { count, sentences } = query.trim() ? await call("search", { query }) : { sentences: [] };
    if (turn !== searchTurn) return;
    const more = count > sentences.length ? `, of which these are ${sentences.length}` : "";
    say("found", query.trim() && `${counted(count, "sentence", "sentences")}${more}.`);
    showList("results", sentences, query);
  } catch (error) {
    say("found", error.message);
  }
}

async function watchProgress() {
  clearTimeout(polling);
  const turn = ++progressTurn;
  try {
    const latest = await call("progress", { answers: listed });
    if (turn === progressTurn) showProgress((progress = latest));
  } catch (error) {
    say("tally", error.message);
  }
  if (turn === progressTurn) polling = setTimeout(watchProgress, POLL_MS);
}

function showProgress({ accepted, held_out, skipped, entities, answers, learning, review }) {
  const counts = [[accepted, "accepted"], [held_out, "of them held out"], [skipped, "skipped"]];
  say("tally", counts.filter(([n], place) => n || !place).map(([n, what]) => `${n.toLocaleString("en")} ${what}`).join(" · "));
  byId("types").querySelectorAll(".note").forEach((note, type) => (note.textContent = (learning && entities[type]) || ""));
  byId("past").hidden = !answers.length;
  byId("more").hidden = answers.length >= accepted + skipped;
  showList("answers", answers);
  if (learning) showLearning(learning);
  if (review) showReview(review);
}

function showReview({ suspects, left, corrected }) {
  document.title = `${(document.querySelector("h1").textContent = "Review")} · chaintag`;
  byId("review").hidden = false;
  Object.assign(byId("reviewed"), { max: suspects || 1, value: suspects - left });
  say("left", `${left.toLocaleString("en")} of ${suspects.toLocaleString("en")} left, and ${counted(corrected, "sentence", "sentences")} corrected. The likeliest errors come first, so stop when they become rare.`);
}

function showLearning({ is_training, is_measuring, failure, curve }) {
  byId("learning").hidden = false;
  say("busy", is_training ? "training…" : is_measuring ? "measuring…" : "");
  say("failure", failure && `The last training failed, so the model before it is still in use. ${failure}`);
  if (!hasChanged("curve", curve, plotted)) return;
  const last = curve.at(-1), range = (interval) => interval.map((end) => percent(end)).join(" to ");
  byId("curve").hidden = !last;
  if (!last) return say("outlook", "One sentence in five is drawn at random and held out. A score appears once there are five, with an entity among them.");
  const { gain } = last, evidence = gain && gain.outlook !== "too early";
  byId("outlook").replaceChildren(
    element("b", "", OUTLOOKS[gain?.outlook ?? "too early"]),
    evidence ? ` The later half of them changed F1 by ${gain.f1 > 0 ? "+" : ""}${percent(gain.f1)} (${range(gain.interval)}).` : "",
  );
  const byType = new Map(Object.entries(last.types));
  const all = { ...last, entities: [...byType.values()].reduce((sum, typeScore) => sum + typeScore.entities, 0) };
  const measured = types.map(([name]) => [name, byType.get(name)]).filter(([, typeScore]) => typeScore?.entities);
  const rows = [[null, all], ...measured].map(([name, { f1, interval, entities }]) => {
    const button = element("button", name === null ? "" : colour(name), element("bdi", "", name ?? "All types"));
    button.ariaPressed = name === plotted;
    button.onclick = () => ((plotted = name), showLearning(progress.learning));
    const cells = [percent(f1), range(interval), entities].map((cell) => element("td", "", cell));
    return element("tr", "", element("th", "", button), ...cells);
  });
  byId("scores").tBodies[0].replaceChildren(...rows);
  byId("curve").querySelector("svg").setAttribute("class", plotted === null ? "" : colour(plotted));
  const plottedScore = (point) => (plotted !== null && Object.hasOwn(point.types, plotted) ? point.types[plotted] : {});
  plotCurve(curve.map((point) => ({ ...point, ...plottedScore(point) })), "training sentences");
}

byId("query").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
};
byId("more").onclick = () => ((listed *= 3), watchProgress());
document.querySelector("aside").onkeydown = async ({ key, target }) => {
  if (target === byId("query") && (key === "Enter" || key === "ArrowDown")) {
    await search();
    byId("results").firstChild?.focus();
  } else if (target.parentNode.matches(".list")) {
    ({ ArrowDown: target.nextSibling, ArrowUp: target.previousSibling })[key]?.focus();
  }
};
