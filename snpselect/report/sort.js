// Click a heading to sort its table: by the number that a cell starts with, or else as text.
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

function number(text) {
  const match = /^-?[\d,]*\.?\d+(e[-+]?\d+)?(?=%|\s|$)/.exec(text);
  return match ? Number(match[0].replaceAll(",", "")) : NaN;
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";

  const text = (row) => row.cells[heading.cellIndex].textContent;
  const rows = [...table.tBodies[0].rows];
  const filled = rows.filter(text);
  const numeric = filled.every((row) => !Number.isNaN(number(text(row))));
  const compare = numeric ? (a, b) => number(a) - number(b) : byText;
  filled.sort((a, b) => sign * compare(text(a), text(b)));
  table.tBodies[0].append(...filled, ...rows.filter((row) => !text(row)));
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}
