// Draws each figure from the JSON beside it. page.py defines COLOURS.
const GRID = { gridcolor: "#e9edf2", zerolinecolor: "#c9d1db" };
const AXIS = { ...GRID, linecolor: "#c9d1db", automargin: true, title: { standoff: 8 } };
const TEMPLATE = {
  layout: {
    colorway: COLOURS,
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3d4856" },
    margin: { l: 64, r: 16, t: 30, b: 40 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "rgba(0,0,0,0)" },
    hoverlabel: { namelength: -1 },
    xaxis: AXIS,
    yaxis: AXIS,
    scene: { xaxis: GRID, yaxis: GRID, zaxis: GRID },
  },
};
const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  scrollZoom: false,
  doubleClick: "reset",
  modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d"],
};

const linked = [];
let zooms = 0;

// The page can be read and scrolled between figures. Timers crawl in a hidden tab.
const breathe = () => document.hidden || new Promise((resume) => setTimeout(resume));
const offCentre = (plot) => Math.abs(plot.getBoundingClientRect().top - innerHeight / 3);

// Plotly.update, unlike relayout, raises no plotly_relayout, so followers do not lead in turn.
async function follow(leader, change) {
  if (!Object.keys(change).some((key) => key.startsWith("xaxis"))) return;
  const zoom = ++zooms;
  const range = leader.layout.xaxis.range;
  const others = linked.filter((plot) => plot !== leader);
  for (const plot of others.sort((a, b) => offCentre(a) - offCentre(b))) {
    if (zoom !== zooms) return;
    await Plotly.update(plot, {}, { "xaxis.range": [...range] });
    await breathe();
  }
}

// Plotly stretches any spread over the whole height, even one that is only round-off.
async function widenIfLevel(plot) {
  const axis = plot.layout.yaxis;
  if (axis?.type !== "linear" || !axis.autorange) return;
  const middle = (axis.range[0] + axis.range[1]) / 2;
  if (Math.abs(axis.range[1] - axis.range[0]) > Math.max(1e-6 * Math.abs(middle), 1e-9)) return;
  const room = Math.max(1e-3 * Math.abs(middle), 1e-3);
  const layout = { ...plot.layout, yaxis: { ...axis, autorange: false } };
  layout.yaxis.range = [middle - room, middle + room];
  await Plotly.newPlot(plot, plot.data, layout, CONFIG); // so that a double click returns here
}

async function drawAll() {
  for (const plot of document.querySelectorAll(".plot")) {
    const figure = JSON.parse(plot.nextElementSibling.textContent);
    await Plotly.newPlot(plot, figure.data, { ...figure.layout, template: TEMPLATE }, CONFIG);
    await widenIfLevel(plot);
    if (figure.linked) {
      linked.push(plot);
      plot.on("plotly_relayout", (change) => follow(plot, change));
    }
    await breathe();
  }
}

drawAll().finally(() => (document.body.dataset.drawn = "true"));
