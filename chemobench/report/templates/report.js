// Inside MLflow the page sits in a frame, where a link to "#id" would leave it.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
});

document.addEventListener("click", (event) => {
  const header = event.target.closest("th[scope=col]");
  if (!header) return;
  const body = header.closest("table").tBodies[0];
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (!header.classList.contains("n")) {
      return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    }
    const [x, y] = [a, b].map((cell) => parseFloat(cell.dataset.value));
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y); // undefined values go last
  };
  body.append(...[...body.rows].sort(compare));
});
