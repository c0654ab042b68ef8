"use strict";

const NARROW_PX = 560;
const NARROW_LABEL_CHARACTERS = 16;
const NARROW_LINE_PX = 14;
const NARROW_FRAME_PX = 140;
const MULTIPLIERS = { G: 1e9, M: 1e6, k: 1e3, m: 1e-3, "µ": 1e-6, n: 1e-9 };
const picker = document.querySelector("#drilldown select");

async function loadPlotly() {
  const packed = atob(document.getElementById("library").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = document.createElement("script");
  const headers = { "Content-Type": "text/javascript; charset=utf-8" };
  // From an address, unlike from its text, a script is compiled off the main thread.
  script.src = URL.createObjectURL(await new Response(stream, { headers }).blob());
  await new Promise((resolve) => {
    script.onload = resolve;
    document.head.append(script);
  });
}

function theme() {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(name).trim();
  const axis = { gridcolor: colour("--rule"), zerolinecolor: colour("--faint"), automargin: true };
  return {
    font: { family: style.fontFamily, size: 12, color: colour("--ink") },
    paper_bgcolor: colour("--paper"),
    plot_bgcolor: colour("--paper"),
    margin: { l: 10, r: 10, t: 28, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    hoverlabel: { namelength: -1 },
    xaxis: { ...axis, title: { standoff: 8 } },
    yaxis: { ...axis, title: { standoff: 8 }, ticklabelstandoff: 6 },
  };
}

function wrapLabels(chart, axis) {
  const line = new RegExp(`\\S.{0,${NARROW_LABEL_CHARACTERS}}(?=\\s|$)|\\S+`, "g");
  axis.tickmode = "array";
  axis.tickvals = axis.categoryarray;
  axis.ticktext = axis.categoryarray.map((label) => (label.match(line) || []).join("<br>"));
  axis.tickfont = { size: 10 };
  const lines = Math.max(...axis.ticktext.map((text) => text.split("<br>").length));
  const needed = NARROW_FRAME_PX + axis.ticktext.length * lines * NARROW_LINE_PX;
  chart.style.height = `${Math.max(chart.clientHeight, needed)}px`;
}

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  if (chart.clientWidth < NARROW_PX && layout.yaxis?.categoryarray) wrapLabels(chart, layout.yaxis);
  // On a touch screen a drag must scroll the page; the buttons still zoom.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  const buttons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons, doubleClick: "reset" };
  await Plotly.newPlot(chart, data, { template: { layout: theme() }, ...layout }, config);
  chart.on("plotly_click", ({ points }) => openEntry(points[0].customdata));
}

async function drawAll(root) {
  for (const chart of root.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    await draw(chart);
    await new Promise((resolve) => setTimeout(resolve));
  }
}

function showEntry() {
  const entry = document.getElementById("entry");
  entry.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  const template = document.querySelectorAll("#drilldown > template")[picker.selectedIndex];
  entry.replaceChildren(template.content.cloneNode(true));
  return entry;
}

function openEntry(index) {
  if (!picker || !Number.isInteger(index) || index < 0) return;
  picker.selectedIndex = index;
  picker.dispatchEvent(new Event("change"));
  picker.scrollIntoView({ block: "start" });
}

function sortKey(cell) {
  const found = cell.textContent.replaceAll(",", "").match(/^([-+]?[\d.]+) ?(?:([GMkmµn])(?!in))?/);
  return found ? parseFloat(found[1]) * (MULTIPLIERS[found[2]] ?? 1) : -Number.MAX_VALUE;
}

function sortBy(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const compare = heading.classList.contains("number")
    ? (a, b) => sortKey(a) - sortKey(b)
    : (a, b) => a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  const body = heading.closest("table").tBodies[0];
  const cell = (row) => row.cells[heading.cellIndex];
  body.append(...[...body.rows].sort((a, b) => direction * compare(cell(a), cell(b))));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("th button")) sortBy(target.parentElement);
  if (target.matches("button.link") && picker) {
    openEntry([...picker.options].findIndex((option) => option.textContent === target.textContent));
  }
});

if (picker) showEntry();
// Each drawing waits for the one before it.
let drawn = loadPlotly().then(() => drawAll(document)).then(() => (document.body.dataset.drawn = "yes"));
picker?.addEventListener("change", () => (drawn = drawn.then(() => drawAll(showEntry()))));
