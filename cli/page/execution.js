// One execution: its graph, and its steps beside the source.

const relationMeanings = {
  po: "program order",
  rf: "reads from",
  co: "order of writes",
  fr: "reads before a write",
};

function graphView(execution) {
  const pane = element("div.canvas", {});
  pane.innerHTML = execution.svg; // Drawn and escaped by warpproof.
  const svg = pane.firstChild;
  const relations = new Map();
  for (const arrow of svg.querySelectorAll("[data-relation]")) {
    const name = arrow.dataset.relation;
    if (!relations.has(name)) relations.set(name, []);
    relations.get(name).push(arrow);
  }
  const switches = [...relations].map(([name, arrows]) => {
    const onchange = (event) => arrows.forEach((arrow) => (arrow.style.display = event.target.checked ? "" : "none"));
    const box = element("input", { type: "checkbox", checked: true, name, onchange });
    box.style.accentColor = arrows[0].getAttribute("color");
    return element("label", {}, box, element("code", {}, name), element("span.faint", {}, relationMeanings[name]));
  });
  const asFile = () => {
    const copy = svg.cloneNode(true);
    const style = document.createElementNS(copy.namespaceURI, "style");
    style.textContent = document.getElementById("graph-style").textContent;
    copy.prepend(style);
    return new XMLSerializer().serializeToString(copy);
  };
  const exports = element(
    "span.exports",
    {},
    downloadButton("SVG", "execution.svg", asFile),
    execution.dot && downloadButton("DOT", "execution.dot", () => execution.dot),
  );
  return element("figure", {}, element("div.toolbar", {}, switches, exports), pane);
}

// Memory, invariants and each thread's values once `done` steps have run.
function stateView(execution, done) {
  const values = new Map(execution.initially);
  for (const step of execution.steps.slice(0, done)) for (const [name, value] of step.changes) values.set(name, value);
  const changed = new Set(done ? execution.steps[done - 1].changes.map(([name]) => name) : []);
  const groups = new Map([["invariant", []], ["memory", []], ...execution.threads.map((thread) => [thread, []])]);
  for (const [name, value] of values) {
    const owner = name.slice(0, Math.max(0, name.indexOf(": ")));
    const group = name.startsWith("invariant") ? "invariant" : groups.has(owner) ? owner : "memory";
    const label = group === owner ? name.slice(owner.length + 2) : name;
    groups.get(group).push(
      element(changed.has(name) ? "tr.changed" : "tr", {}, element("td", {}, label), element(value === "fails" ? "td.fails" : "td", {}, value)),
    );
  }
  return [...groups]
    .filter(([, rows]) => rows.length)
    .map(([name, rows]) => element("table", {}, element("caption", {}, name), rows));
}

function stepper(execution, sources, graph) {
  const { steps, threads } = execution;
  const code = element("div.pane.code", {});
  const state = element("div.pane.state", {});
  const position = element("output", {});
  const slider = element("input", { type: "range", min: 0, max: steps.length, ariaLabel: "Step" });
  const rows = steps.map((step, index) =>
    element(
      index >= execution.cycleStart ? "li.repeats" : "li",
      { onclick: () => show(index + 1) },
      element("span.faint", {}, threads[step.thread]),
      element("code", {}, step.text),
    ),
  );
  const list = element("ol.pane.steps", {}, rows);
  const listings = sources.map(() => null);
  let done = 0;
  let unmark = () => {};

  function markSource([file, line, column, length]) {
    const shown = (listings[file] ??= listing(sources[file]));
    if (code.firstChild !== shown) code.replaceChildren(shown);
    const text = shown.children[line - 1]?.lastChild;
    if (!text) return;
    const plain = text.textContent;
    text.replaceChildren(...markedLine(plain, column, length));
    unmark = () => text.replaceChildren(plain);
    reveal(code, text);
  }

  function markGraph(step) {
    const events = new Set(steps.slice(0, done).map((each) => each.event));
    const stepped = new Set(steps.map((each) => each.event));
    for (const box of graph.querySelectorAll(".event")) {
      const event = Number(box.dataset.event);
      box.classList.toggle("later", stepped.has(event) && !events.has(event));
      box.classList.toggle("current", event === step?.event);
    }
  }

  function show(wanted) {
    rows[done - 1]?.classList.remove("current");
    unmark();
    done = slider.value = Math.max(0, Math.min(steps.length, wanted));
    const step = steps[done - 1];
    position.value = `step ${done} of ${steps.length}` + (done > execution.cycleStart ? ", repeats for ever" : "");
    state.replaceChildren(...stateView(execution, done));
    const changed = state.querySelector(".changed");
    if (changed) reveal(state, changed);
    markSource(step?.at ?? [steps[0].at[0], 0]);
    if (graph) markGraph(step);
    rows[done - 1]?.classList.add("current");
    if (step) reveal(list, rows[done - 1]);
  }

  slider.oninput = () => show(Number(slider.value));
  const onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move && event.target !== slider) show(done + move);
  };
  const toolbar = element(
    "div.toolbar",
    {},
    element("button.start", { onclick: () => show(0) }, "Start"),
    element("button.back", { onclick: () => show(done - 1) }, "← Back"),
    element("button.next", { onclick: () => show(done + 1) }, "Next →"),
    slider,
    position,
  );
  // Panes can be scrolled only once they are on the page.
  show(steps.length);
  queueMicrotask(() => show(steps.length));
  return element("div.stepper", { tabIndex: 0, onkeydown }, toolbar, element("div.panes", {}, list, code, state));
}
