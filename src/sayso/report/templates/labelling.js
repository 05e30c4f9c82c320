"use strict";
const byId = id => document.getElementById(id);
const { name, scale: [lowest, highest], columns, formula, rows, tasks, store } =
  JSON.parse(byId("content").textContent);
const isYesNo = lowest == 0 && highest == 1;
const choices = isYesNo
  ? [{ value: 1, text: "Yes", keys: ["y", "1"] }, { value: 0, text: "No", keys: ["n", "0"] }]
  : Array.from({ length: highest - lowest + 1 }, (_, step) => {
      const value = lowest + step;
      return { value, text: `${value}`, keys: [value == 10 && lowest > 0 ? "0" : `${value}`] };
    });

const blank = () => ({ at: 0, rater: "", labels: {}, comments: {} });
let work = blank(), isKept = true, isSaved = true;

function load() {
  try {
    work = JSON.parse(localStorage.getItem(store)) ?? work;
  } catch {
    isKept = false;
  }
}

function keep() {
  try {
    localStorage.setItem(store, JSON.stringify(work));
  } catch {
    isKept = false;
  }
  byId("forgetful").hidden = isKept;
}

function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// Each text is a string, or who it is from and a string.
function box(title, texts, { folded = false, className = "" } = {}) {
  if (!texts.length) return [];
  const made = Object.assign(element(folded ? "details" : "section"), { className });
  made.append(element(folded ? "summary" : "h2", title));
  for (const one of texts) {
    const [from, text] = Array.isArray(one) ? one : ["", one];
    const paragraph = made.appendChild(Object.assign(element("p", text), { dir: "auto" }));
    if (from) paragraph.dataset.from = from;
  }
  return [made];
}

function showProgress() {
  const done = Object.keys(work.labels).length, left = tasks.length - done;
  byId("count").textContent = `Response ${work.at + 1} of ${tasks.length} · ${done} labelled`;
  Object.assign(document.querySelector("progress"), { max: tasks.length, value: done });
  choices.forEach(one => one.button.setAttribute("aria-pressed", one.value === work.labels[work.at]));
  byId("save").className = left ? "" : "primary";
  byId("done").hidden = left > 0 && (work.at < tasks.length - 1 || !(work.at in work.labels));
  byId("done").textContent = left
    ? `That was the last one. ${left} skipped: press Next to see them, or Save labels to finish.`
    : "All done. Press Save labels, and send back that file.";
  byId("back").disabled = work.at == 0;
  byId("next").disabled = following() == work.at;
}

function show() {
  const { instructions, context, source, references, response } = tasks[work.at];
  byId("exchange").replaceChildren(
    ...box("Instructions to the bot", instructions ? [instructions] : [], { folded: true }),
    ...box("Earlier in the conversation", context.slice(0, -1), { folded: context.length > 5 }),
    ...box("Question", context.slice(-1).map(([, text]) => text)),
    ...box("Response", [response], { className: "response" }),
  );
  byId("evidence").replaceChildren(
    ...box("Expected answer", references),
    ...box("Passages", source.map((text, at) => [source.length > 1 ? `${at + 1}` : "", text])),
  );
  byId("comment").value = work.comments[work.at] ?? "";
  byId("rater").value = work.rater;
  byId("evidence").scrollTop = 0;
  scrollTo(0, 0);
  showProgress();
}

// After the last response comes the first that was skipped.
function following() {
  if (work.at < tasks.length - 1) return work.at + 1;
  const skipped = tasks.findIndex((_, at) => !(at in work.labels));
  return skipped < 0 ? work.at : skipped;
}

function go(at) {
  work.at = Math.min(Math.max(at, 0), tasks.length - 1);
  keep();
  show();
}

function answer(value) {
  isSaved = false;
  if (value === undefined) delete work.labels[work.at];
  else work.labels[work.at] = value;
  go(work.at + (value !== undefined));
}

function save() {
  const guard = text => (new RegExp(`^(?:${formula})`).test(text) ? `'${text}` : text);
  const filled = rows.map(row => [...row]);
  tasks.forEach(({ row }, at) => {
    const given = { label: work.labels[at], comment: work.comments[at], rater: work.rater.trim() };
    for (const [column, value] of Object.entries(given)) {
      if (value !== undefined) filled[row][columns.indexOf(column)] = guard(`${value}`);
    }
  });
  const lines = [columns.map(guard), ...filled]
    .map(row => row.map(cell => `"${cell.replaceAll('"', '""')}"`).join(",") + "\r\n");
  // The mark at the start makes Excel read the file as UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  const who = work.rater.trim().replace(/[^\p{L}\p{N}]+/gu, "-");
  const download = [name, "labels", who].filter(Boolean).join("-") + ".csv";
  Object.assign(element("a"), { href, download }).click();
  isSaved = true;
}

for (const choice of choices) {
  choice.button = byId("choices").appendChild(element("button", `${choice.text} `));
  if (isYesNo) choice.button.append(element("kbd", choice.keys[0].toUpperCase()));
  // The second click of a double click would label a response that nobody has read.
  choice.button.onclick = event => event.detail < 2 && answer(choice.value);
}
byId("ends").textContent = isYesNo ? "" : `${lowest} is the worst, ${highest} the best.`;
byId("back").onclick = () => go(work.at - 1);
byId("next").onclick = () => go(following());
byId("save").onclick = save;
byId("rater").oninput = ({ target }) => {
  work.rater = target.value;
  keep();
};
byId("comment").oninput = ({ target }) => {
  work.comments[work.at] = target.value;
  isSaved = false;
  keep();
};
byId("reset").onclick = () => {
  if (!confirm("Erase all the labels and comments that this browser holds for this page?")) return;
  work = blank();
  go(0);
};

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, textarea")) {
    if (event.key != "Escape" && (event.key != "Enter" || event.shiftKey)) return;
    event.preventDefault();
    return event.target.blur();
  }
  const key = event.key.toLowerCase(), choice = choices.find(one => one.keys.includes(key));
  const action = choice ? () => event.repeat || answer(choice.value) : {
    arrowleft: () => go(work.at - 1),
    arrowright: () => go(following()),
    c: () => byId("comment").focus(),
    delete: () => answer(),
    backspace: () => answer(),
  }[key];
  if (!action) return;
  event.preventDefault();
  action();
});
// Another tab's work would otherwise be overwritten by this one's.
addEventListener("storage", ({ key }) => {
  if (key != store) return;
  load();
  show();
});
addEventListener("beforeunload", event => {
  if (!isKept && !isSaved) event.preventDefault();
});

load();
go(work.at);
