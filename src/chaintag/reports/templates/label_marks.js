// A sentence is its words and the gaps before them. Spans count words, so no offset is computed here.
let types = []; // each is [name, meaning]
const colour = (label) => `c${Math.max(types.findIndex(([name]) => name === label), 0) % COLOURS}`;
const covers = (span, token) => span.start <= token && token < span.end;
const isSame = (a, b) => a.start === b.start && a.end === b.end && a.label === b.label;
const areSame = (some, others) => some.length === others.length && some.every((a) => others.some((b) => isSame(a, b)));
const without = (spans, { start, end }) => spans.filter((span) => span.end <= start || end <= span.start);

// Returns the nodes of a sentence, or of the words from `first` to `stop`. Each mark has its `span`.
function markedWords({ words, gaps }, spans, first = 0, stop = words.length) {
  const nodes = [];
  let mark = null;
  for (let token = first; token < stop; token++) {
    const word = element("span", "", words[token]), gap = element("span", "", gaps[token]);
    word.dataset.token = gap.dataset.gap = token;
    const span = spans.find((span) => covers(span, token));
    if (span && mark?.span === span) {
      mark.append(gap, word);
    } else {
      mark = span && Object.assign(element("mark", colour(span.label), word), { span });
      nodes.push(gap, mark ?? word);
    }
    if (span?.end === token + 1) mark.append(element("bdi", "label", span.label));
  }
  return nodes;
}
