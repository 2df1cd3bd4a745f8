// Shows the data that cli/view-kernel.c describes. All of it goes into the page as text, never as
// markup. A list makes only the rows that are in sight, so its length costs nothing.
"use strict";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 20;
// Of a chart's width. Narrower bars would hide each other.
const NARROWEST_BAR = 1 / 1000;

let data, kernel, tab = "Code";
// The line that was clicked last, or undefined.
let chosen;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

const span = (className, ...children) => make("span", className, ...children);
const hex = (offset) => "0x" + offset.toString(16).padStart(4, "0");
const figure = (number) => (number ? number.toLocaleString("en") : "");
const percent = (share) => `${100 * share}%`;

function colour(element, number) {
  element.style.setProperty("--hue", (number * 137.5) % 360);
  return element;
}

function makeList(heading, items, makeRow) {
  const rows = make("div", "");
  const list = make("div", "list", rows);
  const pane = make("div", "pane", make("div", "heading", ...heading), list);
  rows.style.height = `${items.length * ROW_HEIGHT}px`;
  list.tabIndex = 0;
  pane.draw = () => {
    const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    rows.replaceChildren(...items.slice(first, first + count).map((item, index) => {
      const row = makeRow(item);
      row.style.top = `${(first + index) * ROW_HEIGHT}px`;
      return row;
    }));
  };
  pane.reveal = (index) => {
    const top = index * ROW_HEIGHT;
    if (top < list.scrollTop || top + ROW_HEIGHT > list.scrollTop + list.clientHeight)
      list.scrollTop = top - list.clientHeight / 3;
    pane.draw();
  };
  list.addEventListener("scroll", pane.draw);
  return pane;
}

// ---- Lines and their instructions ----

// Code of a library, such as Numba's, counts for the line that calls it.
function userPosition(functions, file, line, index) {
  for (let scope = functions[index]; scope?.library && scope.inlined; ) {
    [file, line] = [scope.callFile, scope.callLine];
    scope = functions[scope.parent];
  }
  return [file, line];
}

function lineAt(file, number) {
  while (file.lines.length < number) {
    const text = file.texts[file.lines.length] ?? "";
    file.lines.push({ file, number: file.lines.length + 1, text, code: [], spills: 0 });
  }
  return file.lines[number - 1];
}

function prepare({ files, functions, instructions, counts }) {
  for (const file of files) {
    Object.assign(file, { texts: file.text.split("\n"), lines: [] });
    lineAt(file, file.texts.length - 1);
  }
  const rows = [];
  instructions.forEach(([offset, text, ownFile, ownLine, scope, isSpill, label, note], index) => {
    const [file, number] = userPosition(functions, ownFile, ownLine, scope);
    // A number that no source has must not make that many rows.
    const line = files[file] && number > 0 && number < 1e6 ? lineAt(files[file], number) : undefined;
    if (label !== null) rows.push({ label });
    const [runs, lanes] = counts ? [counts.runs[index], counts.lanes[index]] : [0, 0];
    const row = { offset, text, line, scope, isSpill, note, runs, lanes, index: rows.length };
    rows.push(row);
    line?.code.push(row);
    if (line && isSpill) line.spills++;
  });
  return rows;
}

function countCells(code) {
  if (!kernel.counts) return [];
  const sum = (key) => code.reduce((total, row) => total + row[key], 0);
  const most = code.reduce((runs, row) => Math.max(runs, row.runs), 0);
  const share = most ? `${Math.round((100 * sum("lanes")) / sum("runs") / kernel.simd)}%` : "";
  return [span("number wide", code.length ? figure(most) || "0" : ""), span("number", share)];
}

const countHeadings = () =>
  kernel.counts ? [span("number wide", "runs"), span("number", "lanes")] : [];

function link(row, line, onClick) {
  if (!line?.code.length) return row;
  row.classList.add("linked");
  row.classList.toggle("chosen", line === chosen);
  row.addEventListener("click", onClick);
  return colour(row, line.number);
}

function functionChain(index) {
  const names = [];
  for (let scope = kernel.functions[index]; scope; ) {
    names.push(scope.name);
    scope = scope.inlined ? kernel.functions[scope.parent] : undefined;
  }
  return names.join(", inlined in ");
}

function assemblyPane(onChoice) {
  const heading = [span("number", "offset"), ...countHeadings(), span("", "assembly")];
  return makeList(heading, kernel.rows, (item) => {
    if ("label" in item) return make("div", "row absent", span("", `${item.label}:`));
    const row = make("div", "row", span("number", hex(item.offset)), ...countCells([item]),
      span(item.isSpill ? "spill" : "", item.text), span("note", item.note && `// ${item.note}`));
    const position = item.line ? `${item.line.file.name}:${item.line.number}` : "no source line";
    row.title = `${functionChain(item.scope)}\n${position}`;
    return link(row, item.line, () => onChoice(item.line));
  });
}

function sourcePane(file, onFile, onChoice) {
  const choice = make("select", "");
  choice.ariaLabel = "Source file";
  for (const next of kernel.files.filter((other) => other.lines.some((line) => line.code.length)))
    choice.append(Object.assign(new Option(next.name, "", false, next === file), { file: next }));
  choice.addEventListener("change", () => onFile(choice.selectedOptions[0].file));
  const heading = [span("number", "instr."), span("number", kernel.knowsSpills ? "spills" : ""),
    ...countHeadings(), span("number", "line"), choice,
    span("inferred", file.whole ? "" : "The file is missing or has changed; this is the dump's.")];
  const pane = makeList(heading, file.lines, (line) => {
    const row = make("div", "row", span("number", figure(line.code.length)),
      span("number spill", figure(line.spills)), ...countCells(line.code),
      span("number", line.number), span("", line.text));
    return link(row, line, () => onChoice(line));
  });
  return Object.assign(pane, { file });
}

function showCode(main, target) {
  let source;
  // Another click on a line goes on to its next stretch of code.
  let last = -1;
  function chooseInSource(line) {
    const next = line === chosen && line.code.find((row, index) =>
      row.index > last && index > 0 && row.index > line.code[index - 1].index + 1);
    chosen = line;
    last = (next || line.code[0]).index;
    assembly.reveal(last);
    source.draw();
  }
  function showFile(file) {
    source?.remove();
    main.prepend((source = sourcePane(file, showFile, chooseInSource)));
    source.reveal(file.lines.findIndex((line) => line.code.length));
  }
  function chooseInAssembly(line) {
    chosen = line;
    if (source?.file !== line.file) showFile(line.file);
    source.reveal(line.number - 1);
    assembly.draw();
  }
  const assembly = assemblyPane(chooseInAssembly);
  main.append(assembly);
  const first = kernel.rows.find((row) => row.line && !kernel.functions[row.scope]?.library);
  if (first) showFile(first.line.file);
  assembly.reveal(target?.index ?? 0);
  if (target?.line) chooseInAssembly(target.line);
}

// ---- Charts over the code ----

const codeSize = () => (kernel.instructions.at(-1)?.[0] ?? 0) + 16;

function chartHeading(title) {
  const marks = [0, 1, 2, 3, 4].map((i) => span("", hex(Math.round((i * codeSize()) / 64) * 16)));
  return [span("name", title), span("track", ...marks)];
}

function track(bars) {
  const element = span("track");
  let taken = -1;
  for (const { begin, end, text, title, hue, inferred } of bars) {
    if (end / codeSize() < taken + NARROWEST_BAR) continue;
    taken = end / codeSize();
    const bar = colour(span(inferred ? "bar inferred" : "bar", text), hue);
    bar.style.left = percent(begin / codeSize());
    bar.style.width = percent((end - begin) / codeSize());
    bar.title = `${title}${inferred ? " (inferred)" : ""}\n${hex(begin)} to ${hex(end)}`;
    bar.addEventListener("click", () => show("Code", kernel.rows.find((r) => r.offset >= begin)));
    element.append(bar);
  }
  return element;
}

function functionRow(scope, className) {
  const call = scope.callLine ? `, ${scope.inlined ? "inlined" : "called"} at ${scope.callLine}` : "";
  const name = span(scope.library ? "name absent" : "name", "  ".repeat(scope.depth) + scope.name,
    span("note", call), span("inferred", scope.inferred ? " (inferred)" : ""));
  name.title = name.textContent.trim();
  const bars = scope.ranges.map((range) =>
    ({ ...range, text: "", title: scope.name, hue: scope.depth + 1.5, inferred: scope.inferred }));
  return make("div", className, name, bars.length ? track(bars) : span("absent", "no code is left"));
}

function showFunctions(main) {
  main.append(makeList(chartHeading("function"), kernel.functions, (f) => functionRow(f, "row")));
}

// One register has one colour.
const hueOf = (place) => [...place].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 997, 0);

function variableRows(variable) {
  const parts = new Map();
  for (const [part, begin, end, title, inferred] of variable.ranges) {
    const text = title.split(/,| \(/)[0];
    if (!parts.has(part)) parts.set(part, []);
    parts.get(part).push({ begin, end, text, title, hue: hueOf(text), inferred });
  }
  return parts.size ? [...parts].map(([part, bars]) => ({ variable, part, bars })) : [{ variable }];
}

function showVariables(main) {
  const items = kernel.functions.filter((scope) => scope.variables.length)
    .flatMap((scope) => [{ scope }, ...scope.variables.flatMap(variableRows)]);
  if (!items.length) return showProse(main, "The dump has no variables. Findings says why.");
  main.append(makeList(chartHeading("variable"), items, ({ scope, variable, part, bars }) => {
    if (scope) return functionRow({ ...scope, depth: 0 }, "row function");
    const name = span("name", `  ${variable.name}${part ?? ""} `, span("note", part ? "" : variable.type));
    name.title = `${variable.name}: ${variable.type}`;
    return make("div", "row", name, bars ? track(bars) : span("absent", variable.reason ?? "no place"));
  }));
}

// ---- Findings and the comparison ----

function showProse(main, ...parts) {
  main.append(make("div", "prose", ...parts.map((part) => (part.tagName ? part : make("p", "", part)))));
}

function showFindings(main) {
  const entries = kernel.findings.map(({ problem, stage, cure, variables }) => {
    const names = variables.map((next) => `${next.name} in ${next.function}`).join(", ");
    const fields = [["Variables", names], ["Problem", problem], ["Lost in", stage], ["Cure", cure]];
    return make("dl", "", ...fields.filter(([, text]) => text)
      .flatMap(([label, text]) => [make("dt", "", label), make("dd", "", text)]));
  });
  showProse(main, ...(entries.length ? entries : ["No debug information is missing."]));
}

function changeRows(change) {
  const title = `${change.name}${change.device ? `, ${change.device}` : ""}: ${change.status}`;
  const rows = [{ className: "row function", cells: [title, change.note ?? ""] }];
  for (const [key, { a, b }] of Object.entries(change.figures))
    rows.push({ cells: [a, b].map((value) => `${key.replaceAll("_", " ")}: ${value}`) });
  for (const key of ["options", "scopes", "variables"])
    if (change[key].lost.length || change[key].gained.length)
      rows.push({ cells: [change[key].lost, change[key].gained].map((words) =>
        words.length ? `${key} only here: ${words.join(" ")}` : "") });
  for (const line of [...change.lines, ...change.other_lines]) {
    const cells = [line.a, line.b].map((side) =>
      side?.file ? `${side.file}:${side.line}  ${side.source ?? ""}` : side ? "no source line" : "");
    rows.push({ className: "row function", cells });
    for (const { a, b, differs_in: kinds } of line.instructions) {
      const isCode = kinds.includes("code");
      rows.push({ isCode, className: isCode ? "row" : "row absent", title: kinds.join(", "),
        cells: [a, b].map((side) => (side ? `  ${hex(side.offset)}  ${side.text}` : "")) });
    }
  }
  return rows;
}

function showComparison(main) {
  const items = data.changes.filter((change) => change.status !== "same").flatMap(changeRows);
  if (!items.length) return showProse(main, "The two builds are the same.");
  const heading = data.paths.map((path, side) => span("side", `${"AB"[side]}: ${path}`));
  main.append(makeList(heading, items, ({ className = "row", cells, isCode, title }) => {
    const row = make("div", className, ...cells.map((text, side) =>
      span(isCode && text ? `side ${side ? "added" : "removed"}` : "side", text)));
    row.title = title ? `differs in ${title}` : "";
    return row;
  }));
}

// ---- The page ----

const TABS = { Code: showCode, Functions: showFunctions, Variables: showVariables,
  Findings: showFindings, Comparison: showComparison };

function drawAll() {
  for (const pane of document.querySelectorAll(".pane")) pane.draw();
}

function show(name, target) {
  tab = name;
  const main = document.getElementById("main");
  main.replaceChildren();
  for (const button of document.getElementById("tabs").children)
    button.ariaPressed = button.name === name;
  if (kernel) TABS[name](main, target);
  drawAll();
}

function chooseKernel(index) {
  kernel = data.kernels[index];
  kernel.rows ??= prepare(kernel);
  chosen = undefined;
  const facts = kernel.figures.map(([label, value]) => `${label} ${value.toLocaleString("en")}`);
  if (kernel.counts) facts.push(`launches ${kernel.counts.launches}`);
  if (kernel.counts?.unfinished) facts.push(`unfinished ${kernel.counts.unfinished}`);
  if (kernel.counts?.cut) facts.push(`cut to one work-group ${kernel.counts.cut}`);
  document.getElementById("figures").textContent = facts.join(" · ");
  document.getElementById("figures").title = kernel.options ?? "";
  document.title = `${kernel.name} · igcdbg`;
  show(tab);
}

function start() {
  data = JSON.parse(document.getElementById("data").textContent);
  const compares = data.paths.length > 1, root = document.documentElement;
  root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  document.getElementById("theme").addEventListener("click", () => root.classList.toggle("dark"));
  for (const name of Object.keys(TABS).filter((next) => compares || next !== "Comparison")) {
    const button = Object.assign(make("button", "", name), { name });
    button.addEventListener("click", () => show(name));
    document.getElementById("tabs").append(button);
  }
  const choice = document.getElementById("kernel");
  for (const { name, device, side } of data.kernels)
    choice.append(new Option(`${compares ? `${"AB"[side]}: ` : ""}${name} (${device ?? "?"})`));
  choice.addEventListener("change", () => chooseKernel(choice.selectedIndex));
  addEventListener("resize", drawAll);
  if (compares) tab = "Comparison";
  if (data.kernels.length) chooseKernel(0);
}

addEventListener("DOMContentLoaded", start);
