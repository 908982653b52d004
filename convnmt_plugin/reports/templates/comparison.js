// Only one page of sentences is in the document at a time, so that a test set of any size stays quick.
const PAGE = 50;
const LARGEST_TABLE = 4_000_000; // cells of a comparison of two texts. Longer ones are compared as sets of words.
const COLOURS = 6;
const UNSPACED = "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u2e80-\\u9fff\\uf900-\\ufaff\\uff00-\\uffef";
const LETTER = `(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]`;
const TOKEN = new RegExp(`(?:${LETTER})+|\\S\\p{M}*`, "gu");

const byId = (id) => document.getElementById(id);
const { numbers, sources, references, systems } = JSON.parse(byId("data").textContent);
const first = systems[0];
const count = (number) => number.toLocaleString("en");
const folded = (text) => text.normalize().toLowerCase().replaceAll("’", "'");
let searchable = null; // each sentence's texts in small letters, made at the first search
let rows = []; // the sentences that the controls select, in their order
let page = 0;

const otherPlace = () => Number(byId("other").value);
const other = () => systems[otherPlace()]; // Without a second system, this is the first.
const gain = (row, rival) => first.scores[row] - rival.scores[row];

const SORT_KEYS = {
  gain: (row, rival) => -gain(row, rival),
  loss: gain,
  worst: (row) => first.scores[row],
  best: (row) => -first.scores[row],
  longest: (row) => -references[row][0].length,
  number: (row) => row,
};

const FILTERS = {
  all: () => true,
  different: (row, rival) => first.translations[row] !== rival.translations[row],
  warned: (row) => systems.some((system) => row in system.warnings),
};

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// Says for each word of two lists whether it is in their longest common subsequence.
function sharedWords(a, b) {
  if (a.length * b.length > LARGEST_TABLE) {
    const [inA, inB] = [new Set(a), new Set(b)];
    return [a.map((word) => inB.has(word)), b.map((word) => inA.has(word))];
  }
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] = a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const shared = [a.map(() => false), b.map(() => false)];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) shared[0][i++] = shared[1][j++] = true;
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return shared;
}

const wordsOf = (text) => text.match(TOKEN) ?? [];

// Gives a text as nodes, with one mark around each run of words that are not `shared`.
function marked(text, shared) {
  const nodes = [];
  let done = 0;
  let start = null;
  [...text.matchAll(TOKEN)].forEach((word, i) => {
    if (shared[i]) return;
    start ??= word.index;
    if (shared[i + 1] === false) return;
    const end = word.index + word[0].length;
    nodes.push(text.slice(done, start), element("mark", "", text.slice(start, end)));
    done = end;
    start = null;
  });
  return [...nodes, text.slice(done)];
}

// Says which words of a system's translation stay unmarked. Of several references, the nearest one counts.
function unmarkedWords(row, place) {
  const words = wordsOf(systems[place].translations[row]);
  if (systems.length === 1 || byId("marks").value === "reference") {
    const choices = references[row].map((reference) => sharedWords(words, wordsOf(reference))[0]);
    const size = (shared) => shared.filter(Boolean).length;
    return choices.reduce((best, choice) => (size(choice) > size(best) ? choice : best));
  }
  if (place === 0) return sharedWords(words, wordsOf(other().translations[row]))[0];
  return sharedWords(wordsOf(first.translations[row]), words)[1];
}

function textRow(className, label, nodes, score = "") {
  const text = element("span", "text");
  text.dir = "auto";
  for (const node of nodes) text.append(node);
  return element("div", `row ${className}`, element("span", "label", label), text, element("span", "number", score));
}

function systemRows(row, place) {
  const system = systems[place];
  const label = Object.assign(element("b", "badge", place + 1), { title: system.name });
  const nodes = marked(system.translations[row], unmarkedWords(row, place));
  return [
    textRow(`translation system-${place % COLOURS}`, label, nodes, system.scores[row].toFixed(1)),
    ...(system.warnings[row] ?? []).map((warning) => textRow("warning", "", [warning])),
  ];
}

function gainLabel(row) {
  if (systems.length === 1) return "chrF";
  const difference = gain(row, other());
  if (!difference) return "same chrF";
  const text = `${difference > 0 ? "+" : "−"}${Math.abs(difference).toFixed(1)} chrF`;
  return element("span", difference > 0 ? "gain" : "loss", text);
}

function sentence(row) {
  return element(
    "article",
    "sentence",
    element("header", "", element("span", "line", `Line ${numbers[row]}`), gainLabel(row)),
    ...(sources ? [textRow("source", "Source", [sources[row]])] : []),
    ...references[row].map((reference) => textRow("reference", "Reference", [reference])),
    ...systems.flatMap((_, place) => systemRows(row, place)),
  );
}

function showPage(wanted) {
  const pages = Math.max(1, Math.ceil(rows.length / PAGE));
  page = Math.min(Math.max(0, Math.trunc(wanted) || 0), pages - 1);
  const shown = rows.slice(page * PAGE, (page + 1) * PAGE);
  byId("sentences").replaceChildren(...shown.map(sentence));
  Object.assign(byId("page"), { value: page + 1, max: pages });
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages - 1;
  const range = `${count(page * PAGE + 1)} to ${count(page * PAGE + shown.length)} of ${count(rows.length)}`;
  byId("range").textContent = rows.length ? `Sentences ${range}` : "No sentence matches.";
}

function turnTo(wanted) {
  showPage(wanted);
  if (byId("sentences").getBoundingClientRect().top < 0) byId("sentences-heading").scrollIntoView();
}

// Makes the test of a sentence for the search box. A query in quotes must stand as whole words.
function searchFilter() {
  const query = folded(byId("query").value.trim());
  if (!query) return () => true;
  searchable ??= numbers.map((_, row) => {
    const translations = systems.map((system) => system.translations[row]);
    return folded([sources?.[row] ?? "", ...references[row], ...translations].join("\n"));
  });
  const quoted = query.match(/^"(.+)"$/)?.[1];
  if (!quoted) return (row) => searchable[row].includes(query);
  const pattern = new RegExp(`(?<!${LETTER})${quoted.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&")}(?!${LETTER})`, "u");
  const isUnspaced = new RegExp(`[${UNSPACED}]`, "u").test(quoted);
  return (row) => searchable[row].includes(quoted) && (isUnspaced || pattern.test(searchable[row]));
}

function select() {
  const rival = other();
  const isFound = searchFilter();
  const isShown = FILTERS[byId("shown").value];
  const key = SORT_KEYS[byId("order").value];
  rows = [...numbers.keys()].filter((row) => isShown(row, rival) && isFound(row));
  rows.sort((a, b) => key(a, rival) - key(b, rival));
  showPage(0);
}

function showWords(id, words) {
  const buttons = words.map(([word, times]) => {
    const button = element("button", "", element("bdi", "", word), " ", element("small", "", count(times)));
    button.addEventListener("click", () => {
      byId("query").value = `"${word}"`;
      select();
    });
    return button;
  });
  byId(id).replaceChildren(...(buttons.length ? buttons : ["none"]));
}

function showBalance() {
  const rival = other();
  const signs = numbers.map((_, row) => Math.sign(gain(row, rival)));
  const [better, worse, same] = [1, -1, 0].map((sign) => count(signs.filter((each) => each === sign).length));
  byId("tally").textContent = `Sentences with a higher chrF: ${better}. Lower: ${worse}. The same: ${same}.`;
  showWords("words-gained", rival.wordsGained);
  showWords("words-lost", rival.wordsLost);
}

byId("controls").addEventListener("submit", (event) => event.preventDefault());
byId("query").addEventListener("input", select);
for (const id of ["other", "order", "shown"]) byId(id).addEventListener("change", select);
byId("other").addEventListener("change", showBalance);
byId("marks").addEventListener("change", () => showPage(page));
byId("previous").addEventListener("click", () => turnTo(page - 1));
byId("next").addEventListener("click", () => turnTo(page + 1));
byId("page").addEventListener("change", () => turnTo(byId("page").value - 1));
showBalance();
select();
