const form = document.getElementById("filters");
const passages = Array.from(document.querySelectorAll("article"), (element) => {
  const text = element.querySelector(".text").cloneNode(true);
  text.querySelectorAll(".label").forEach((label) => label.remove());
  const outcomes = element.dataset.outcomes.trim().split(" ").map((each) => each.split(":"));
  const mistakes = element.dataset.mistakes.split(" ");
  return { element, outcomes, mistakes, text: text.textContent.toLowerCase() };
});

function filter() {
  const { kind, type, words, shown } = form.elements;
  const wanted = words.value.trim().toLowerCase();
  const fits = (choice, value) => !choice.value || choice.value === value;
  const chosen = document.querySelector(".places:target")?.id;
  for (const { element, outcomes, mistakes, text } of passages) {
    const hasOutcome = outcomes.some((each) => fits(kind, each[0]) && fits(type, each[1]));
    element.hidden = !(hasOutcome && text.includes(wanted) && (!chosen || mistakes.includes(chosen)));
  }
  const count = passages.filter(({ element }) => !element.hidden).length;
  shown.value = `${count} of ${passages.length} shown`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", filter);
for (const link of document.querySelectorAll(".strings a")) {
  link.addEventListener("click", () => {
    form.reset(); // or an earlier choice would hide some of the name's sentences
    filter();
  });
}
// After going back, a browser restores the choices without an input event.
addEventListener("pageshow", filter);
