// The table of tests, and the choice between it and one test. Only a page of rows is ever built.

const tests = JSON.parse(document.getElementById("index").textContent);

async function detailsOf(index) {
  const pack = [...document.querySelectorAll("script.details")].find(({ dataset }) => dataset.first <= index && index < dataset.end);
  let lines = pack.textContent;
  if (pack.type === "application/octet-stream") {
    const bytes = Uint8Array.from(atob(lines), (letter) => letter.charCodeAt(0));
    lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).text();
  }
  return JSON.parse(lines.split("\n")[index - pack.dataset.first]);
}

function suiteView() {
  const pageSize = 100;
  const verdicts = ["error", "violated", "unknown", "verified"];
  const figure = (number) => (number === undefined ? "" : count(number));
  const columns = [
    { name: "verdict", key: (test) => verdicts.indexOf(test.verdict), cell: (test) => badge(test.verdict) },
    { name: "file", key: (test) => test.file, cell: (test) => element("a", { href: `#${test.index}` }, test.file) },
    { name: "remarks", key: (test) => test.remarks, cell: (test) => test.remarks },
    { name: "outcomes", key: (test) => test.outcomes, cell: (test) => figure(test.outcomes), numeric: true },
    { name: "GPU runs", key: (test) => test.runs ?? -1, cell: (test) => figure(test.runs), numeric: true, gpu: true },
    { name: "GPU hits", key: (test) => test.hits ?? -1, cell: (test) => figure(test.hits), numeric: true, gpu: true },
    { name: "seconds", key: (test) => test.seconds, cell: (test) => test.seconds.toFixed(4), numeric: true },
  ].filter((column) => !column.gpu || tests.some((test) => test.runs));
  tests.forEach((test, index) => {
    test.index = index;
    test.words = `${test.verdict} ${test.file} ${test.remarks}`.toLowerCase();
  });
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  let sortedBy = columns[0];
  let direction = 1;
  let page = 0;
  let sorted = [];

  const restart = () => show(0);
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", oninput: restart });
  const boxes = new Map();
  const switches = verdicts.map((verdict) => {
    const total = tests.filter((test) => test.verdict === verdict).length;
    boxes.set(verdict, element("input", { type: "checkbox", name: verdict, checked: true, onchange: restart }));
    return total > 0 && element("label", {}, boxes.get(verdict), badge(verdict), count(total));
  });
  const previous = element("button.back", { onclick: () => show(page - 1) }, "← Previous");
  const next = element("button.next", { onclick: () => show(page + 1) }, "Next →");
  const position = element("output", {});
  const body = element("tbody", {});
  const cellTag = (tag, column) => (column.numeric ? `${tag}.numeric` : tag);
  const headings = columns.map((column) =>
    element(cellTag("th", column), {}, element("button", { onclick: () => sort(column, column === sortedBy ? -direction : 1) }, column.name)),
  );

  function sort(column, way) {
    [sortedBy, direction] = [column, way];
    sorted = [...tests].sort((a, b) => way * compare(column.key(a), column.key(b)) || compare(a.file, b.file));
    headings.forEach((heading, index) => (heading.ariaSort = columns[index] !== column ? null : way > 0 ? "ascending" : "descending"));
    restart();
  }

  function show(wanted) {
    const words = filter.value.toLowerCase().split(/\s+/);
    const kept = sorted.filter((test) => boxes.get(test.verdict).checked && words.every((word) => test.words.includes(word)));
    page = wanted;
    const first = page * pageSize;
    const rows = kept.slice(first, first + pageSize);
    body.replaceChildren(...rows.map((test) => element("tr", {}, columns.map((column) => element(cellTag("td", column), {}, column.cell(test))))));
    position.value = kept.length ? `${count(first + 1)}–${count(first + rows.length)} of ${count(kept.length)}` : "no test matches";
    previous.disabled = page === 0;
    next.disabled = first + pageSize >= kept.length;
  }

  sort(sortedBy, direction);
  return element(
    "article",
    {},
    element("h1", {}, `${count(tests.length)} tests`),
    element("div.toolbar", {}, filter, switches, element("span.exports", {}, position, previous, next)),
    element("table.suite", {}, element("thead", {}, element("tr", {}, headings)), body),
  );
}

const suite = tests.length !== 1 && suiteView();

async function route() {
  const { hash } = location;
  const index = suite ? Number.parseInt(hash.slice(1)) : 0;
  const main = document.querySelector("main");
  document.title = `${tests[index]?.file ?? `${tests.length} tests`} · warpproof`;
  if (!tests[index]) return main.replaceChildren(suite);
  const details = await detailsOf(index);
  if (location.hash !== hash) return;
  main.replaceChildren(suite ? element("a", { href: "#" }, "← All tests") : "", testView(details));
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
route();
