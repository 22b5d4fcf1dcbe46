const COLOURS = 7;
const byId = (id) => document.getElementById(id);
const percent = (fraction, digits = 0) => (100 * fraction).toFixed(digits);
const counted = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

// Strings become text nodes, so nothing of a user's is ever read as HTML.
function element(name, className, ...children) {
  const node = Object.assign(document.createElement(name), { className });
  node.append(...children);
  return node;
}

function say(id, message) {
  Object.assign(byId(id), { textContent: message, hidden: !message });
}

async function call(path, body) {
  const options = body && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  let reply, answer;
  try {
    reply = await fetch(new URL(path, location.origin + location.pathname), options);
    answer = await reply.json();
  } catch {
    throw Object.assign(new Error("The service does not answer. Is it running?"), { mayPass: true });
  }
  if (reply.ok) return answer;
  throw Object.assign(new Error(answer.detail), { status: reply.status, mayPass: [408, 429].includes(reply.status) });
}

// Draws into curve.html. Each point has its number of documents, its F1 and the interval of that.
function plotCurve(points, unit) {
  const last = points.at(-1);
  const place = (point, f1) => [30 + (360 * point.documents) / last.documents, 150 - 140 * f1];
  const edge = (side) => points.map((point) => place(point, point.interval[side]));
  byId("band").setAttribute("points", [...edge(0), ...edge(1).reverse()].join(" "));
  byId("line").setAttribute("points", points.map((point) => place(point, point.f1)).join(" "));
  ["cx", "cy"].forEach((name, axis) => byId("latest").setAttribute(name, place(last, last.f1)[axis]));
  byId("most").textContent = `${last.documents} ${unit}`;
}
