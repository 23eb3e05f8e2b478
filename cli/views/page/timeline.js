// Puts the charts on the page, and lets the mouse and the keys move their view.

const TOOLTIP_LINES = 14;
const TOOLTIP_LETTERS = 400;
const SHORTEST_DRAG = 4;

function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = `var(${colour})`;
  return made;
}

function labelFor({ text, colour, y, isTick }) {
  const label = element("div", isTick ? "tick" : "", colour ? swatch(colour) : "", text);
  label.title = text;
  label.style.top = `${y}px`;
  return label;
}

function showTooltip(lines, { clientX, clientY }) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  const shown = lines.length > TOOLTIP_LINES ? [...lines.slice(0, TOOLTIP_LINES), "…"] : lines;
  tooltip.replaceChildren(...shown.map((line) => element("p", "", shortened(line, TOOLTIP_LETTERS))));
  const beside = (at, size, room) => `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
  // At the left edge it takes its full width, which is then measured.
  tooltip.style.left = "0";
  tooltip.style.top = beside(clientY, tooltip.offsetHeight, innerHeight);
  tooltip.style.left = beside(clientX, tooltip.offsetWidth, document.documentElement.clientWidth);
}

class Timeline {
  constructor(model) {
    this.view = new View(model.start, model.end, () => this.drawSoon());
    this.selection = element("div", "selection");
    this.panels = chartsOf(model).map((chart) => this.addPanel(chart));
    byId("charts").append(this.selection);
    this.followControls();
  }

  /** Zooms in on a time, and scrolls to the charts. */
  reveal(time) {
    const length = Math.min(this.view.length, (this.view.last - this.view.first) / 50);
    this.view.show(time - length / 2, length);
    byId("timeline").scrollIntoView();
  }

  addPanel(chart) {
    const canvas = element("canvas");
    canvas.style.height = `${chart.height}px`;
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", chart.title ?? chart.labels[0]?.text ?? "Time");
    if (chart.title) byId("charts").append(element("h3", "", chart.title, element("span", "faint", chart.note)));
    byId("charts").append(element("div", "chart", element("div", "labels", ...chart.labels.map(labelFor)), canvas));
    const surface = new Surface(canvas, this.view);
    this.followPointer(chart, surface);
    return { chart, surface };
  }

  draw() {
    const style = getComputedStyle(document.documentElement);
    const colours = {};
    const colourOf = (name) => (colours[name] ??= style.getPropertyValue(name));
    const width = this.panels[0].surface.canvas.clientWidth;
    for (const { chart, surface } of this.panels) {
      surface.clear(width, chart.height, colourOf);
      chart.draw(surface);
    }
    const { start, length } = this.view;
    byId("window").textContent = `${duration(length)} from ${instant(start, length / 100)}`;
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  followPointer(chart, surface) {
    const { canvas } = surface;
    let anchor = null;
    const dragged = ({ offsetX }) => {
      const x = Math.min(Math.max(offsetX, 0), surface.width);
      return { left: Math.min(anchor, x), width: Math.abs(x - anchor) };
    };
    const endDrag = () => {
      anchor = null;
      this.selection.style.width = "0";
    };
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      anchor = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      showTooltip(anchor === null && chart.describe(surface, event.offsetX, event.offsetY), event);
      if (anchor === null) return;
      const { left, width } = dragged(event);
      Object.assign(this.selection.style, { left: `${canvas.offsetLeft + left}px`, width: `${width}px` });
    };
    canvas.onpointerup = (event) => {
      if (anchor === null) return;
      const { left, width } = dragged(event);
      if (width >= SHORTEST_DRAG) this.view.show(surface.timeAt(left), (width / surface.width) * this.view.length);
      endDrag();
    };
    canvas.onpointercancel = endDrag;
    canvas.onpointerleave = (event) => showTooltip(null, event);
    canvas.ondblclick = () => this.view.showAll();
    canvas.addEventListener("wheel", (event) => this.followWheel(event, surface), { passive: false });
  }

  // The wheel alone is left to scroll the page.
  followWheel(event, { width }) {
    if (event.ctrlKey || event.metaKey) this.view.zoom(Math.exp(-event.deltaY / 200), event.offsetX / width);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.view.move(event.deltaX / width);
    else if (event.shiftKey) this.view.move(event.deltaY / width);
    else return;
    event.preventDefault();
  }

  followControls() {
    const { view } = this;
    const [zoomIn, zoomOut, showAll] = [() => view.zoom(2), () => view.zoom(0.5), () => view.showAll()];
    const keys = {
      "+": zoomIn, "=": zoomIn, "-": zoomOut, "0": showAll,
      ArrowLeft: () => view.move(-0.2), ArrowRight: () => view.move(0.2),
    };
    byId("zoom-in").onclick = zoomIn;
    byId("zoom-out").onclick = zoomOut;
    byId("zoom-all").onclick = showAll;
    byId("timeline").onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      keys[event.key]();
      event.preventDefault();
    };
    addEventListener("resize", () => this.drawSoon());
    this.colourScheme = matchMedia("(prefers-color-scheme: dark)");
    this.colourScheme.onchange = () => this.draw();
  }
}
