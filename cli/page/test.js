// The report on one test.

function placeView({ at: [file, line, column, length], text }, sources) {
  const content = linesOf(sources[file])[line - 1];
  return element(
    "div.place",
    {},
    content && element("div.source", {}, sourceLine(line, markedLine(content, column, length))),
    element("div.note", {}, prose(text), (file > 0 || !line) && element("span.faint", {}, ` (${sources[file].path})`)),
  );
}

function paragraphView({ text, places, verbatim }, sources) {
  const link = /^(\d+)\. \[(.+?)\] (.*)$/s.exec(text);
  const words = verbatim
    ? element("pre", {}, text.replace(new RegExp(`^ {0,${text.search(/\S/)}}`, "gm"), ""))
    : link
      ? element("p.link", {}, element("b", {}, link[1]), element("code", {}, link[2]), element("span", {}, prose(link[3])))
      : text && element("p", {}, prose(text));
  return [words, places.map((place) => placeView(place, sources))];
}

function partView(part, sources) {
  const { execution } = part;
  const graph = execution?.svg && graphView(execution);
  const steps = execution?.steps.length > 0 && stepper(execution, sources, graph);
  const kind = part.kind && element(part.accepted ? "span.badge.unknown" : "span.badge.violated", {}, part.kind);
  const words = element("div.words", {}, part.paragraphs.map((paragraph) => paragraphView(paragraph, sources)));
  // A narrow graph stands beside the words that it illustrates.
  const beside = graph && !part.kind && graph.querySelector("svg").getAttribute("width") < 720;
  return element(
    "section",
    {},
    element("h2", {}, kind, prose(part.title)),
    beside ? [element("div.beside", {}, words, graph), steps] : [words, steps, graph],
  );
}

// Bars on a logarithmic scale, where one sighting in a billion still shows.
function sightingsView(outcome, schedules, decades) {
  return schedules.map(({ name, index }) => {
    const seen = outcome.seen?.[index] ?? 0;
    const bar = element(`span.bar.${name}`, { title: `${name}: ${count(seen)}` });
    bar.style.width = seen ? `${(100 * (Math.log10(seen) + 1)) / (decades + 1)}%` : "0";
    const figure = element(seen ? "span.figure" : "span.figure.faint", {}, seen ? count(seen) : "never");
    return element("div.sighting", {}, element("span.track", {}, bar), figure);
  });
}

function hardwareNotes(hardware, outcomes) {
  const unseen = outcomes.some((outcome) => outcome.model === "allowed" && !outcome.seen);
  return [
    hardware.skipped && `The hardware half was skipped: ${hardware.skipped}`,
    hardware.contradicts && "The GPU did what the model forbids.",
    hardware.fault && `Stopped: ${hardware.fault}`,
    hardware.abandoned > 0 && `${count(hardware.abandoned)} runs were abandoned when a loop spent its budget.`,
    hardware.runs > 0 && unseen && `Never seen means rarer than ${hardware.unseenBound.toExponential(1)} a run here, at 95% confidence.`,
  ].map((note) => note && element("p", {}, note));
}

function outcomesView({ outcomes, hardware }) {
  const maxRows = 500;
  const schedules = (hardware?.schedules ?? []).map((each, index) => ({ ...each, index })).filter((each) => each.runs);
  const decades = Math.max(1, ...schedules.map((each) => Math.ceil(Math.log10(each.runs))));
  const ticks = Array.from({ length: decades + 1 }, (_, power) => element("span", {}, "10", element("sup", {}, power)));
  const weight = (outcome) => 2 * (outcome.model === "forbidden") + outcome.hit;
  const shown = outcomes.length > maxRows ? [...outcomes].sort((a, b) => weight(b) - weight(a)).slice(0, maxRows) : outcomes;
  const ran = schedules.length > 0;
  const axis = element("div.sighting", {}, element("span.axis", {}, ticks), element("span.figure", {}, "times seen"));
  const table = element(
    "table.outcomes",
    {},
    element("tr", {}, element("th", {}, "outcome"), element("th", {}, "model"), ran && element("th.wide", {}, axis)),
    shown.map((outcome) =>
      element(
        outcome.hit ? "tr.hit" : "tr",
        {},
        element("td", {}, element("code", {}, outcome.hit ? "★ " : "  ", outcome.text)),
        element("td", {}, badge(outcome.model)),
        ran && element("td", {}, sightingsView(outcome, schedules, decades)),
      ),
    ),
  );
  table.style.setProperty("--decades", decades + 1);
  const legend = schedules.map(({ name, runs }) => element("span", {}, element(`span.key.${name}`, {}), `${name}: ${count(runs)} runs`));
  return element(
    "section",
    {},
    element("h2", {}, ran ? `The model and the ${hardware.device}` : "Outcomes"),
    ran && element("div.toolbar", {}, legend),
    outcomes.length > 0 && table,
    outcomes.length > maxRows && element("p", {}, `${count(outcomes.length - maxRows)} more; --json has them all.`),
    outcomes.some((outcome) => outcome.hit) && element("p.faint", {}, "★ fails a claim, or meets the test's condition."),
    hardware && hardwareNotes(hardware, outcomes),
  );
}

function testView(test) {
  const parts = test.parts.map((part) => ({ part, view: partView(part, test.sources) }));
  // What violates nothing comes after what was asked for.
  const views = (accepted) => parts.filter(({ part }) => Boolean(part.accepted) === accepted).map(({ view }) => view);
  const outcomes = (test.outcomes.length > 0 || test.hardware) && outcomesView(test);
  const ran = test.hardware?.runs > 0;
  const sources = test.sources.filter((source) => source.text).map((source) => element("section", {}, element("h2", {}, source.path), listing(source)));
  const sections = [ran && outcomes, views(false), !ran && outcomes, views(true), sources].flat().filter(Boolean);
  const jumps = sections.map((section) => {
    const heading = section.firstChild;
    return element("button", { onclick: () => section.scrollIntoView() }, (heading.querySelector(".badge") ?? heading).textContent);
  });
  return element(
    "article",
    {},
    element("h1", {}, badge(test.verdict), test.file),
    element("dl", {}, test.facts.map(([name, text]) => [element("dt", {}, name), element("dd", {}, text)])),
    sections.length > 3 && element("nav.toolbar", {}, jumps),
    sections,
  );
}
