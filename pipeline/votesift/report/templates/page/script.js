"use strict";
// This script only sorts, searches and folds what is there. It works out no figure.

const FIRST_ROWS = 10;
const MOST_MATCHES = 5;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function sortKey(cell, numeric) {
  const text = cell.textContent.trim();
  if (!numeric) return text;
  const number = text.replaceAll(",", "").match(/[0-9.]+/);
  const beyond = { ">": 1e-6, "<": -1e-6 }[text[0]] ?? 0;
  return number ? Number(number[0]) + beyond : -1;
}

function makeSortable(table, show) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const numeric = heading.classList.contains("n");
    const button = element("button", { type: "button", textContent: heading.textContent });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
      const compare = numeric ? (a, b) => a - b : collator.compare;
      const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[column], numeric), row]);
      keyed.sort(([a], [b]) => (descending ? compare(b, a) : compare(a, b)));
      table.tBodies[0].append(...keyed.map(([, row]) => row));
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.ariaSort = descending ? "descending" : "ascending";
      show();
    });
  });
}

function enhanceListing(listing) {
  const table = listing.querySelector("table");
  const count = element("span", { role: "status" });
  const more = element("button", { type: "button" });
  let unfolded = false;

  function show() {
    const rows = [...table.tBodies[0].rows];
    const shown = unfolded ? rows.length : FIRST_ROWS;
    rows.forEach((row, place) => (row.hidden = place >= shown));
    count.textContent = `Showing ${shown} of ${rows.length}`;
    more.textContent = unfolded ? "Show fewer" : "Show all";
  }

  const tools = element("div", { className: "tools" });
  tools.append(count, more);
  if (table.tBodies[0].rows.length > FIRST_ROWS) listing.prepend(tools);
  more.addEventListener("click", () => {
    unfolded = !unfolded;
    show();
  });
  makeSortable(table, show);
  show();
}

// An entry is an id, its lines and any name. A line is text, or the number of a phrase that many share.
function enhanceSearch(search) {
  const { phrases, entries } = JSON.parse(search.querySelector("#lookup").textContent);
  const text = (part) => (typeof part === "number" ? phrases[part] : part);

  function card([id, kind, facts, evidence, name]) {
    const title = element("h4", { textContent: `${text(kind)} ` });
    title.append(element("bdi", { textContent: name ? `${id} (${name})` : id }));
    const list = element("ul");
    for (const [workunit, outcome] of evidence) {
      const item = list.appendChild(element("li"));
      item.append(element("bdi", { textContent: workunit }), `: ${text(outcome)}`);
    }
    const article = element("article");
    article.append(title, element("p", { textContent: facts.map(text).join(" ") }), list);
    return article;
  }

  search.hidden = false;
  search.querySelector("input").addEventListener("input", ({ target }) => {
    const typed = target.value.trim();
    const having = (test) => entries.filter(([id, , , , name]) => test(id) || test(name));
    const exact = having((it) => it === typed);
    const partial = having((it) => it.toLowerCase().includes(typed.toLowerCase()));
    const found = typed ? [...new Set([...exact, ...partial])] : [];
    search.querySelector("#matches").replaceChildren(...found.slice(0, MOST_MATCHES).map(card));
    search.querySelector("#no-match").hidden = !typed || found.length > 0;
    search.querySelector("#more-matches").hidden = found.length <= MOST_MATCHES;
  });
}

// Pointing at a host, or tapping it, leaves only its own lines.
function enhanceGraph(graph) {
  const edges = [...graph.querySelectorAll("[data-ends]")];
  graph.addEventListener("pointerover", (event) => {
    const seat = event.target.closest("[data-seat]")?.dataset.seat;
    for (const edge of edges) {
      edge.classList.toggle("faded", seat !== undefined && !edge.dataset.ends.split(" ").includes(seat));
    }
  });
}

document.querySelectorAll(".listing").forEach(enhanceListing);
document.querySelectorAll("search").forEach(enhanceSearch);
document.querySelectorAll(".graph").forEach(enhanceGraph);
