// Turns the figures that page.cpp writes into what the charts draw. Times are in microseconds.

const NATIVE = 0;
const STREAM_COLOURS = 8;
// These keep every canvas within what browsers allow.
const MOST_LANES = 48;
const MOST_RANGE_ROWS = 16;

/** The index of the last row that starts at or before the time, or -1. */
function indexAt(rows, time) {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle].start <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Gives each row an end: the next one's start. */
function heldUntilNext(rows, lastEnd) {
  rows.forEach((row, at) => (row.end = rows[at + 1]?.start ?? Math.max(row.start, lastEnd)));
  return rows;
}

function readStream(stream, kernels) {
  const spans = stream.spans.map(([start, length, kernel, mode, launches]) => ({
    start, end: start + length, mode, launches, name: kernel === null ? "graph" : kernels[kernel].name,
  }));
  return {
    ...stream,
    spans,
    busy: sum(spans.map((span) => span.end - span.start)),
    shares: stream.shares.map(([start, mode, firstSm, ofGpu, text]) => ({ start, mode, firstSm, ofGpu, text })),
    progress: stream.progress.map(([start, value]) => ({ start, value })),
  };
}

/** The stretches in which no share changes, each with the streams that have one, in the order of their SMs. */
function epochsOf(streams, end) {
  const changes = streams.flatMap((stream) => stream.shares.map((share) => ({ stream, ...share })));
  const held = new Map();
  const epochs = [];
  for (const change of changes.sort((one, other) => one.start - other.start)) {
    if (change.mode === NATIVE) held.delete(change.stream);
    else held.set(change.stream, change);
    if (epochs.at(-1)?.start === change.start) epochs.pop();
    const shares = [...held.values()].sort((a, b) => a.firstSm - b.firstSm || a.stream.order - b.stream.order);
    epochs.push({ start: change.start, shares });
  }
  return heldUntilNext(epochs, end);
}

/** Rows of ranges that do not overlap: a thread's outermost first. */
function rangeRowsOf(ranges) {
  const byThread = new Map();
  let [rowCount, leftOut] = [0, 0];
  for (const range of ranges.sort((one, other) => one.start - other.start || other.end - one.end)) {
    if (!byThread.has(range.thread)) byThread.set(range.thread, []);
    const rows = byThread.get(range.thread);
    const free = rows.find((row) => row.at(-1).end <= range.start);
    if (free) free.push(range);
    else if (rowCount++ < MOST_RANGE_ROWS) rows.push([range]);
    else leftOut++;
  }
  return { rows: [...byThread.values()].flat(), leftOut };
}

function readModel(figures) {
  const streams = figures.streams.map((stream, order) => ({ order, ...readStream(stream, figures.kernels) }));
  const ranges = figures.ranges.map(([start, length, thread, name]) => ({ start, end: start + length, thread, name }));
  const rows = [ranges, figures.decisions, ...streams.flatMap((one) => [one.spans, one.shares, one.progress])].flat();
  const start = rows.reduce((first, row) => Math.min(first, row.start), Infinity);
  const end = rows.reduce((last, row) => Math.max(last, row.end ?? row.start), start + 1);

  const charted = streams.filter((stream) => stream.spans.length + stream.shares.length + stream.progress.length > 0);
  const lanes = [...charted].sort((one, other) => other.busy - one.busy).slice(0, MOST_LANES);
  lanes.sort((one, other) => one.order - other.order);
  lanes.forEach((stream, at) => (stream.colour = `--stream-${at % STREAM_COLOURS}`));
  for (const stream of lanes) heldUntilNext(stream.progress, stream.spans.at(-1)?.end ?? end);

  const divisions = [...new Set(lanes.map((stream) => stream.gpu))].sort((one, other) => one - other).map((gpu) => ({
    gpu, epochs: epochsOf(lanes.filter((stream) => stream.gpu === gpu), end),
  }));
  return {
    ...figures, streams, lanes, divisions, start, end,
    isEmpty: rows.length === 0,
    lanesLeftOut: charted.length - lanes.length,
    ranges: rangeRowsOf(ranges),
  };
}
