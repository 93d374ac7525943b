"use strict";

const PAGE = 100;
const ORDER = { failed: 0, recovered: 1, clean: 2 };
// Controls, and the marks that reorder or hide the text after them.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

const form = document.getElementById("filters");
const list = document.getElementById("list");
const more = document.getElementById("more");
const runs = JSON.parse(document.getElementById("data").textContent);
let matches = [];

for (const run of runs) {
  for (const [number, fields] of Object.entries(run.findings)) {
    const [stage, code, tool, step, certainty, recovered, message, fix] = fields;
    run.findings[number] = { stage, code, tool, step, certainty, recovered, message, fix };
  }
}
runs.sort((one, other) => ORDER[one.status] - ORDER[other.status]);

// Strings go in as text nodes, so that nothing from a log is ever parsed as HTML.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return made;
}

function printable(text) {
  return text.replace(UNPRINTABLE, (mark) => `\\u${mark.codePointAt(0).toString(16).padStart(4, "0")}`);
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function headline(finding) {
  const tool = finding.tool ? ` in ${finding.tool}` : "";
  const doubt = finding.certainty === "likely" ? " (likely)" : "";
  return [
    element("span", `tag ${finding.stage}`, finding.stage),
    ` ${finding.code}${tool} at step ${finding.step}${doubt}`,
  ];
}

function findingBox(run, number) {
  const finding = run.findings[number];
  const label = number === run.cause ? "Cause" : finding.recovered ? "Got past" : "Also";
  return element(
    "div",
    `finding ${finding.stage}`,
    element("div", "", element("b", "", `${label}: `), ...headline(finding)),
    element("div", "", finding.message),
    element("div", "dim", `Change: ${finding.fix}`),
  );
}

function entryRow(run, [step, role, text, outcome, failed, findings]) {
  const body = element("div", role === "gap" || role === "system" ? "dim" : "");
  if (role === "call") {
    body.append(element("pre", "", text), element("pre", failed ? "failed" : "dim", `→ ${outcome}`));
  } else {
    body.append(printable(text));
  }
  body.append(...findings.map((number) => findingBox(run, number)));
  const marks = findings.includes(run.cause) ? `cause ${run.findings[run.cause].stage}` : "";
  const labels = role === "gap" ? ["⋮", ""] : [String(step), role];
  const [number, who] = [element("span", "dim number", labels[0]), element("span", "dim", labels[1])];
  return element("li", `entry ${marks}`, number, who, body);
}

function runRow(run) {
  const findings = Object.values(run.findings);
  const gist = run.cause === null ? [findings.length ? counted(findings.length, "finding") : ""] : headline(run.findings[run.cause]);
  const title = element(
    "summary",
    "",
    element("span", `status ${run.status}`, run.status),
    element("code", "", run.id),
    element("span", "dim number", counted(run.calls, "call")),
    element("span", "", ...gist),
  );
  const row = element("details", "", title);
  const fill = () => {
    const timeline = element("ol", "timeline", ...run.timeline.map((entry) => entryRow(run, entry)));
    row.append(element("p", "dim", `${run.id} in ${run.source}`), timeline);
    timeline.querySelector(".cause")?.scrollIntoView({ block: "nearest" });
  };
  row.addEventListener("toggle", fill, { once: true });
  return row;
}

function isWanted(run, { status, stage, code, tool, search }) {
  const findings = Object.values(run.findings);
  const fits = (finding) =>
    (!stage || finding.stage === stage) &&
    (!code || finding.code === code) &&
    (!tool || printable(finding.tool ?? "") === tool);
  const texts = () => [run.id, run.source, ...findings.flatMap((f) => [f.code, f.tool ?? "", f.message])];
  return (
    (!status || run.status === status) &&
    (!(stage || code || tool) || findings.some(fits)) &&
    (!search || texts().some((text) => text.toLowerCase().includes(search.toLowerCase())))
  );
}

function showMore() {
  const from = list.childElementCount;
  list.append(...matches.slice(from, from + PAGE).map(runRow));
  more.hidden = list.childElementCount === matches.length;
  const part = more.hidden ? "" : `, showing the first ${list.childElementCount.toLocaleString("en")}`;
  document.getElementById("count").textContent = `${matches.length.toLocaleString("en")} of ${counted(runs.length, "run")}${part}`;
}

function applyFilters() {
  const wanted = Object.fromEntries(new FormData(form));
  matches = runs.filter((run) => isWanted(run, wanted));
  list.replaceChildren();
  showMore();
}

function filterBy(values) {
  for (const name of ["status", "stage", "code", "tool", "search"]) {
    form.elements[name].value = values[name] ?? "";
  }
  applyFilters();
}

form.addEventListener("input", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => filterBy({}));
more.addEventListener("click", showMore);
for (const button of document.querySelectorAll("[data-stage], [data-code]")) {
  button.addEventListener("click", () => {
    filterBy(button.dataset);
    document.getElementById("runs").scrollIntoView();
  });
}
applyFilters();
