// Building blocks. Strings only ever become text nodes.

function element(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const count = (number) => number.toLocaleString("en-US");
const badge = (word) => element(`span.badge.${word}`, {}, word);

// `name` in prose is code.
function prose(text) {
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
}

// A line with one place in it marked. Columns count bytes; no length means the whole statement.
function markedLine(line, column, length) {
  const bytes = new TextEncoder().encode(line);
  const start = length ? column - 1 : Math.max(0, line.search(/\S/));
  const end = length ? start + length : bytes.length;
  const piece = (from, to) => new TextDecoder().decode(bytes.subarray(from, to));
  return [piece(0, start), element("mark", {}, piece(start, end)), piece(end)];
}

function linesOf(source) {
  return (source.lines ??= source.text.replace(/\n$/, "").split("\n"));
}

function sourceLine(number, content) {
  return element("div.line", {}, element("span.number", {}, number), element("span", {}, content));
}

function listing(source) {
  return element("div.source", {}, linesOf(source).map((line, index) => sourceLine(index + 1, line)));
}

// Scrolls only the pane, never the page.
function reveal(pane, node) {
  const outer = pane.getBoundingClientRect();
  const inner = node.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 2;
  if (inner.left > outer.right || inner.right < outer.left) pane.scrollLeft += inner.left - outer.left - outer.width / 2;
}

function downloadButton(label, name, content) {
  const save = () => {
    const href = URL.createObjectURL(new Blob([content()]));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10000);
  };
  return element("button", { onclick: save }, label);
}
