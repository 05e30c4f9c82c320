"use strict";
// Filters, sorts and saves the rows of explorer.html. Their text is only ever read as text.
document.documentElement.classList.add("scripted");
addEventListener("DOMContentLoaded", () => {
  const STEP = 25;
  const [root, list, search, show, sort, count, save, more] =
    ["rows", "list", "search", "show", "sort", "count", "save", "more"].map(id => document.getElementById(id));
  const form = root.querySelector("form");
  const filters = [...form.querySelectorAll("[data-filter]")];
  const columns = JSON.parse(root.dataset.columns);
  const formula = new RegExp(`^(?:${root.dataset.formula})`);

  const rows = [...list.children].map(element => {
    const row = { element, cells: columns.map(() => ""), tags: [], flags: [], isUnscored: false };
    for (const cell of element.querySelectorAll("[data-c]")) {
      const { c: at, value, tags } = cell.dataset;
      row.cells[at] = value === undefined ? cell.textContent : value === "" ? null : Number(value);
      if (tags) row.tags[at] = JSON.parse(tags);
      if (value === "") row.isUnscored = true;
      if (cell.classList.contains("flagged")) row.flags.push(columns[at]);
    }
    row.cells[0] = Number(row.cells[0]);
    return row;
  });
  let matching = [], shown = 0;

  const folded = text => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  const textOf = row => row.text ??= folded(row.cells.filter(cell => typeof cell == "string").join("\n"));

  function isShown(row) {
    if (show.value == "flagged") return row.flags.length > 0;
    if (show.value == "passed") return !row.flags.length && !row.isUnscored;
    if (show.value == "unscored") return row.isUnscored;
    return !show.value || row.flags.includes(show.value.slice("flagged ".length));
  }

  function extend() {
    list.append(...matching.slice(shown, shown += STEP).map(row => row.element));
    more.hidden = shown >= matching.length;
    more.textContent = `Show more (${(matching.length - shown).toLocaleString("en")} left)`;
  }

  function update() {
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    const facets = filters.filter(one => one != show && one.value)
      .map(one => [columns.indexOf(one.dataset.filter), one.value.slice(1)]);
    const [sign, by] = sort.value.split(" ").map(Number);
    matching = rows.filter(row => isShown(row)
      && facets.every(([at, value]) => (row.tags[at] ?? [row.cells[at]]).includes(value))
      && words.every(word => textOf(row).includes(word)));
    // Unscored rows come last in either direction.
    matching.sort(({ cells: a }, { cells: b }) =>
      (a[by] === null) - (b[by] === null) || sign * (a[by] - b[by]) || a[0] - b[0]);
    const [some, all] = [matching, rows].map(one => one.length.toLocaleString("en"));
    count.textContent = matching.length ? `${some} of ${all} rows` : "No row matches.";
    save.disabled = !matching.length;
    shown = 0;
    list.replaceChildren();
    extend();
  }

  function csvCell(cell) {
    if (typeof cell != "string") return cell ?? "";
    return `"${formula.test(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`;
  }

  save.addEventListener("click", () => {
    const lines = [columns, ...matching.map(row => row.cells)].map(cells => cells.map(csvCell).join(",") + "\r\n");
    // Without the byte order mark, Excel misreads UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "sayso-rows.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });

  function choose(wanted) {
    search.value = "";
    for (const one of filters) {
      const value = wanted.get(one.dataset.filter);
      const option = value === undefined ? "" : one == show ? value : `=${value}`;
      // The page may hold no row with this value.
      if (![...one.options].some(known => known.value == option)) one.add(new Option(value, option));
      one.value = option;
    }
    update();
  }

  for (const link of document.querySelectorAll("[data-filters]")) {
    link.addEventListener("click", () => choose(new Map(Object.entries(JSON.parse(link.dataset.filters)))));
  }
  form.addEventListener("reset", event => { event.preventDefault(); choose(new Map()); });
  form.addEventListener("submit", event => event.preventDefault());
  form.addEventListener("input", update);
  more.addEventListener("click", extend);
  update();
  root.classList.add("ready");
});
