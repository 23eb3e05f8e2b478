// A chart is {title, note, height, labels, draw(surface), describe(surface, x, y)}. It draws on a canvas, and at most
// once for each pixel of its width, so that its cost on screen does not grow with the run.

const LANE_HEIGHT = 26;
const RANGE_HEIGHT = 20;
const PLOT_HEIGHT = 132;
const PLOT_MARGIN = 8;
const NEAR_PIXELS = 4;

/** A canvas, in the page's pixels, that shows a view. */
class Surface {
  constructor(canvas, view) {
    Object.assign(this, { canvas, view, context: canvas.getContext("2d") });
  }

  clear(width, height, colourOf) {
    Object.assign(this, { width, height, colourOf, ticks: this.view.ticks(Math.floor(width / 110)) });
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = "11px system-ui, sans-serif";
    this.context.textBaseline = "middle";
  }

  /** Kept near the canvas, since coordinates far outside it are drawn wrongly. */
  xOf(time) {
    return Math.min(Math.max(((time - this.view.start) / this.view.length) * this.width, -2), this.width + 2);
  }

  timeAt(x) {
    return this.view.timeAt(x / this.width);
  }

  fill(colour, left, top, width, height) {
    this.context.fillStyle = this.colourOf(colour);
    this.context.fillRect(left, top, width, height);
  }

  write(colour, text, x, y) {
    this.context.fillStyle = this.colourOf(colour);
    this.context.fillText(text, x, y);
  }

  /** A box with as much of the text as fits. */
  box(colour, text, left, top, width, height) {
    this.fill(colour, left, top, width > 4 ? width - 1 : width, height);
    const letters = Math.floor((width - 14) / 6.6);
    if (letters > 4 && height > 12) this.write("--on-colour", shortened(text, letters), left + 5, top + height / 2 + 1);
  }

  background(top, height) {
    this.fill("--lane", 0, top, this.width, height);
    for (const time of this.ticks.times) this.fill("--line", Math.floor(this.xOf(time)), top, 1, height);
  }

  /** Calls draw(row, left, width) for the rows in view, but for those that fall in a pixel already drawn. */
  eachVisible(rows, draw) {
    let drawn = -Infinity;
    for (let at = Math.max(indexAt(rows, this.view.start), 0); rows[at]?.start <= this.view.end; at++) {
      const [left, right] = [Math.floor(this.xOf(rows[at].start)), this.xOf(rows[at].end ?? rows[at].start)];
      if (right < 0 || (right < drawn + 0.5 && left < drawn)) continue;
      drawn = Math.max(Math.round(right), left + 1);
      draw(rows[at], left, drawn - left);
    }
  }

  rowNear(rows, x) {
    const at = indexAt(rows, this.timeAt(x));
    const distance = (row) => Math.max(this.xOf(row.start) - x, x - this.xOf(row.end ?? row.start), 0);
    const near = [rows[at], rows[at + 1]].filter((row) => row && distance(row) <= NEAR_PIXELS);
    return near.sort((one, other) => distance(one) - distance(other))[0];
  }
}

const stretchOf = (row) => `${duration(row.end - row.start)} from ${instant(row.start, 1)}`;

function axisChart() {
  return {
    height: 20,
    labels: [],
    draw(surface) {
      for (const time of surface.ticks.times) {
        const [x, text] = [Math.floor(surface.xOf(time)), instant(time, surface.ticks.step)];
        const fits = x + 5 + surface.context.measureText(text).width < surface.width;
        surface.fill("--line", x, 2, 1, 18);
        if (fits) surface.write("--faint", text, x + 5, 11);
      }
    },
    describe: () => null,
  };
}

/** A lane is {label, colour, rows}. */
function laneChart(lanes, laneHeight, colourOf, describeRow) {
  return {
    height: lanes.length * laneHeight,
    labels: lanes.map((lane, at) => ({ text: lane.label, colour: lane.colour, y: (at + 0.5) * laneHeight - 1 })),
    draw(surface) {
      lanes.forEach((lane, at) => {
        surface.background(at * laneHeight, laneHeight - 3);
        surface.eachVisible(lane.rows, (row, left, width) =>
          surface.box(colourOf(lane, row), row.name, left, at * laneHeight, width, laneHeight - 3));
      });
    },
    describe(surface, x, y) {
      const lane = lanes[Math.floor(y / laneHeight)];
      const row = lane && surface.rowNear(lane.rows, x);
      return row && describeRow(lane, row);
    },
  };
}

function kernelChart(model) {
  const lanes = model.lanes.map(({ label, colour, spans }) => ({ label, colour, rows: spans }));
  const colourOf = (lane, span) => (span.mode === NATIVE ? "--native" : lane.colour);
  const describe = (lane, span) => [
    span.name,
    `${model.modes[span.mode]}, in ${lane.label}`,
    stretchOf(span),
    ...(span.launches > 1 ? [`${grouped(span.launches)} launches, named after the longest`] : []),
  ];
  const leftOut = model.lanesLeftOut ? `; the charts show the ${lanes.length} busiest streams, a trace has all` : "";
  return {
    title: "Kernels by stream",
    note: `grey ran native, colour elastic${leftOut}`,
    ...laneChart(lanes, LANE_HEIGHT, colourOf, describe),
  };
}

function rangeChart({ rows, leftOut }) {
  const lanes = rows.map((row, at) => ({
    label: rows[at - 1]?.[0].thread === row[0].thread ? "" : `thread ${row[0].thread}`, rows: row,
  }));
  return {
    title: "NVTX ranges",
    note: `in the host's time${leftOut ? `; ${grouped(leftOut)} more are only in a trace` : ""}`,
    ...laneChart(lanes, RANGE_HEIGHT, () => "--range", (_, range) => [range.name, stretchOf(range)]),
  };
}

/** For a plot of fractions from 0 to `top`. */
function fractionScale(top) {
  const yOf = (fraction) => PLOT_MARGIN + (1 - Math.min(fraction / top, 1)) * (PLOT_HEIGHT - 2 * PLOT_MARGIN);
  const ticks = [0, 0.5, 1, 1.5, 2].filter((fraction) => fraction <= top);
  return {
    yOf,
    labels: ticks.map((fraction) => ({ text: percent(fraction), y: yOf(fraction), isTick: true })),
    drawGrid(surface) {
      surface.background(yOf(top), yOf(0) - yOf(top));
      for (const fraction of ticks) surface.fill("--line", 0, Math.round(yOf(fraction)), surface.width, 1);
    },
  };
}

function divisionChart(model, { gpu, epochs }) {
  const { yOf, labels, drawGrid } = fractionScale(1);
  const textOf = (share) => `${share.stream.label}: ${share.text}`;
  return {
    title: "Division of the SMs",
    note: `${model.gpus[gpu] ? `GPU ${gpu}, ${model.gpus[gpu]}; ` : ""}native streams take what is left`,
    height: PLOT_HEIGHT,
    labels,
    draw(surface) {
      drawGrid(surface);
      surface.eachVisible(epochs, ({ shares }, left, width) => {
        // Streams that are not busy together may hold more than the whole between them.
        const whole = Math.max(1, sum(shares.map((share) => share.ofGpu)));
        let below = 0;
        for (const share of shares) {
          const bottom = yOf(below);
          below += share.ofGpu / whole;
          surface.box(share.stream.colour, textOf(share), left, yOf(below), width, bottom - yOf(below));
        }
      });
    },
    describe(surface, x) {
      const epoch = epochs[indexAt(epochs, surface.timeAt(x))];
      if (!epoch?.shares.length) return ["Not divided", "Every stream runs native."];
      return [stretchOf(epoch), ...epoch.shares.map((share) => `${textOf(share)} (${model.modes[share.mode]})`)];
    },
  };
}

function progressChart(streams) {
  const samples = streams.flatMap((stream) => stream.progress);
  const highest = samples.reduce((most, sample) => Math.max(most, sample.value), 1);
  const { yOf, labels, drawGrid } = fractionScale(Math.min(highest, 2));
  return {
    title: "Progress by stream",
    note: "its speed over its speed alone",
    height: PLOT_HEIGHT,
    labels,
    draw(surface) {
      drawGrid(surface);
      for (const stream of streams) {
        let lastY;
        surface.eachVisible(stream.progress, (sample, left, width) => {
          const y = Math.round(yOf(sample.value));
          surface.fill(stream.colour, left, Math.min(y, lastY ?? y), 1, Math.abs(y - (lastY ?? y)));
          surface.fill(stream.colour, left, y - 1, Math.max(width, 2), 2);
          lastY = y;
        });
      }
    },
    describe(surface, x) {
      const lines = streams.flatMap((stream) => {
        const sample = surface.rowNear(stream.progress, x);
        return sample ? [`${stream.label}: ${percent(sample.value)}`] : [];
      });
      return lines.length > 0 && [`At ${instant(surface.timeAt(x), surface.ticks.step / 100)}`, ...lines];
    },
  };
}

function decisionChart(decisions) {
  return {
    height: RANGE_HEIGHT,
    labels: [{ text: "decisions", y: RANGE_HEIGHT / 2 }],
    draw(surface) {
      surface.background(0, RANGE_HEIGHT);
      surface.eachVisible(decisions, (_, left) => surface.fill("--accent", left, 3, 2, RANGE_HEIGHT - 6));
    },
    describe(surface, x) {
      const decision = surface.rowNear(decisions, x);
      return decision && [decision.what, decision.why, `At ${instant(decision.start, 1)}`];
    },
  };
}

function chartsOf(model) {
  const measured = model.lanes.filter((stream) => stream.progress.length > 0);
  const divided = model.divisions.filter(({ epochs }) => epochs.some((epoch) => epoch.shares.length > 0));
  return [
    axisChart(),
    model.decisions.length > 0 && decisionChart(model.decisions),
    model.lanes.length > 0 && kernelChart(model),
    ...divided.map((division) => divisionChart(model, division)),
    measured.length > 0 && progressChart(measured),
    model.ranges.rows.length > 0 && rangeChart(model.ranges),
  ].filter(Boolean);
}
