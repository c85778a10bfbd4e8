"use strict";

// Cells without a number sort last in both directions.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => parseFloat(text(row).replaceAll(",", ""));
  const compare = heading.classList.contains("number")
    ? (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)) || 0
    : (a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true });
  body.append(...[...body.rows].sort(compare));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function applyFilter(filter) {
  const words = filter.querySelector("input").value.toLowerCase().split(/\s+/);
  const verdict = filter.querySelector("select").value;
  const rows = [...document.querySelectorAll("#results tbody tr")];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word)) || (verdict !== "" && row.cells[0].textContent !== verdict);
    document.querySelector(row.querySelector("a").hash).hidden = row.hidden;
  }
  filter.querySelector("output").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

function openSection(hash) {
  document.getElementById(hash.slice(1))?.setAttribute("open", "");
}

for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
for (const link of document.querySelectorAll("a")) link.addEventListener("click", () => openSection(link.hash));
for (const filter of document.querySelectorAll(".filter")) {
  filter.hidden = false;
  filter.addEventListener("input", () => applyFilter(filter));
  applyFilter(filter);
}
openSection(location.hash);
