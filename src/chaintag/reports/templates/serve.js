const REASONS = 8, TYPING_MS = 150, POLL_MS = 2000;
const signed = (number) => (number > 0 ? "+" : "") + number.toFixed(2);

const palette = new Map();
let version, typing;
let mustRetry = false; // whether the text in the box went untagged for a cause that may pass
// Each counts its questions, so that a late answer to an old one is dropped.
const turns = { tag: 0, explain: 0 };

function marked(label, content, note) {
  if (!palette.has(label)) palette.set(label, `c${palette.size % COLOURS}`);
  return element("mark", palette.get(label), content, element("bdi", "label", note));
}

function ask(path, body, show, fail) {
  const thisTurn = ++turns[path];
  const ifLatest = (act) => (outcome) => thisTurn === turns[path] && act(outcome);
  call(path, body).then(ifLatest(show), ifLatest(fail));
}

// What is shown, and any answer that is on its way, is no longer of this text, bias and model.
function outdate() {
  clearTimeout(typing);
  turns.tag++;
  mustRetry = false;
  byId("result").ariaBusy = "true";
  hideReasons();
}

function tag() {
  const question = { text: byId("text").value, recall_bias: byId("bias").valueAsNumber };
  outdate();
  ask("tag", question, ({ entities }) => showEntities(question, entities), (error) => {
    say("fault", error.message);
    byId("result").hidden = true;
    mustRetry = error.mayPass;
  });
}

function showEntities(question, entities) {
  const characters = Array.from(question.text); // offsets count code points
  let next = 0; // entities come in the order of their starts, an outer one before those within it

  function stretch(start, end) {
    const pieces = document.createDocumentFragment();
    while (next < entities.length && entities[next].start < end) {
      const entity = entities[next++];
      pieces.append(characters.slice(start, entity.start).join(""));
      pieces.append(entityButton(question, entity, stretch(entity.start, entity.end)));
      start = entity.end;
    }
    pieces.append(characters.slice(start, end).join(""));
    return pieces;
  }

  byId("tagged").replaceChildren(stretch(0, characters.length));
  say("count", `${counted(entities.length, "entity", "entities")}.`);
  say("fault", "");
  Object.assign(byId("result"), { hidden: !question.text, ariaBusy: "false" });
}

function entityButton(question, entity, content) {
  const mark = marked(entity.label, content, `${entity.label}\u00a0${percent(entity.confidence)}%`);
  Object.assign(mark, { tabIndex: 0, role: "button" });
  mark.onclick = mark.onkeydown = (event) => {
    if (event.type === "keydown" && event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    event.stopPropagation(); // or the entity around this one would answer too
    explain(question, entity, mark);
  };
  return mark;
}

function explain(question, { start, end, label }, mark) {
  if (byId("result").ariaBusy === "true") return;
  const open = (verdict, contributions) => {
    hideReasons();
    showReasons(verdict, contributions);
    mark.classList.add("outlined");
    byId("why").scrollIntoView({ block: "nearest" });
    mark.scrollIntoView({ block: "nearest" });
  };
  const show = ({ entities }) => {
    const entity = entities.find((e) => e.start === start && e.end === end && e.label === label);
    if (!entity) return tag(); // the model has changed meanwhile
    open([marked(label, entity.text, label), grounds(entity, question.recall_bias)], entity.contributions);
  };
  const fail = (error) => open([`This entity could not be explained: ${error.message}`], []);
  ask("explain", { ...question, span: { start, end } }, show, fail);
}

function grounds({ confidence, score, rule, needs_bias }, bias) {
  if (rule) return ` was found by the rule ${rule}.`;
  const strength = `has confidence ${percent(confidence, 1)}%, and scores ${signed(score)} against no entity.`;
  if (!needs_bias) return ` ${strength}`;
  return ` is found only because of the recall bias of ${bias}. By the model alone, it ${strength}`;
}

function hideReasons() {
  turns.explain++;
  document.querySelector(".outlined")?.classList.remove("outlined");
  byId("why").hidden = true;
}

function closeReasons() {
  document.querySelector(".outlined")?.focus({ preventScroll: true });
  hideReasons();
}

function showReasons(verdict, contributions) {
  byId("verdict").replaceChildren(...verdict);
  const shown = contributions.slice(0, REASONS), rest = contributions.slice(REASONS);
  if (rest.length) {
    const contribution = rest.reduce((sum, part) => sum + part.contribution, 0);
    shown.push({ token: "", feature: `${rest.length} smaller`, contribution });
  }
  const rows = shown.map(({ token, feature, contribution }) =>
    element("tr", "", ...[token, feature, signed(contribution)].map((cell) => element("td", "", cell))),
  );
  byId("reasons").tBodies[0].replaceChildren(...rows);
  byId("reasons").hidden = !rows.length;
  byId("why").hidden = false;
}

function showLearning({ is_training, failure, documents, entities, held_out, is_outdated, merged_exports }) {
  const amount = documents
    ? `The model has learned from ${counted(documents, "document", "documents")}.`
    : "Nothing yet. Connect Label Studio to /label-studio on this service, and submit an annotation.";
  say("learned", amount + (is_training ? " Training…" : ""));
  say("failure", failure && `The last training failed, so the model before it still serves. ${failure}`);
  const types = Object.entries(entities).flatMap(([label, n]) => [marked(label, label, n), "  "]);
  byId("types").replaceChildren(...types);
  byId("learning").hidden = false;
  const merged = "Exports that were merged with the annotations, and moved to .merged-exports";
  say("exports", merged_exports.length ? `${merged}: ${merged_exports.join(", ")}` : "");
  showCurve(held_out, is_outdated);
}

function showConnection({ refusals, refused, is_silent }) {
  byId("silent").hidden = !is_silent;
  byId("refusals").hidden = !refused;
  const total = `${counted(refused, "request", "requests")} from Label Studio ${refused === 1 ? "was" : "were"} refused.`;
  if (byId("refused").textContent === total) return; // or a screen reader would say it again
  say("refused", total);
  const causes = refusals.map(({ route, detail, count, time }) => {
    const when = `${counted(count, "time", "times")}, last on ${new Date(time).toLocaleString()}`;
    return element("li", "", `${route}: ${detail} `, element("span", "note", `(${when})`));
  });
  byId("causes").replaceChildren(...causes);
}

function showCurve(points, isOutdated) {
  const last = points.at(-1);
  byId("curve").hidden = !last || isOutdated;
  if (isOutdated) return say("f1", "The labels may have changed, so it is being measured again…");
  if (!last) return say("f1", "It is measured once five different documents are labelled.");
  const [low, high] = last.interval.map((bound) => percent(bound, 1));
  say("f1", `${percent(last.f1, 1)} (${low} to ${high}) with ${last.documents} documents.`);
  plotCurve(points, "documents");
}

async function watchModel() {
  try {
    const model = await call("model");
    say("model", `Model ${model.version} finds ${model.types.join(", ") || "nothing yet"}.`);
    if (model.learning) showLearning(model.learning);
    showConnection(model.label_studio);
    if (mustRetry || (version && model.version !== version)) tag();
    version = model.version;
  } catch (error) {
    say("model", error.message);
  }
  setTimeout(watchModel, POLL_MS);
}

function tagSoon() {
  byId("bias-value").value = byId("bias").value;
  outdate();
  typing = setTimeout(tag, TYPING_MS);
}

byId("text").oninput = byId("bias").oninput = tagSoon;
byId("close").onclick = closeReasons;
tag(); // a browser may have restored the text
watchModel();
