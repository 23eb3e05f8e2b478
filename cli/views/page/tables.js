// A table builds only the rows that are asked for, so that thousands of kernels do not slow the page's opening.

const FIRST_ROWS = 15;
const MORE_ROWS = 100;

/** A column is {heading, width, isNumber, cell(item)}. `textOf` gives what the section's filter searches. */
function fillTable(section, { items, columns, textOf, whenEmpty }) {
  if (items.length === 0) {
    section.append(element("p", "faint", whenEmpty));
    return;
  }
  const cellIn = (tag, column, content) => element(tag, column.isNumber ? "number" : "", ...[content].flat());
  const headings = columns.map((column) => cellIn("th", column, column.heading));
  headings.forEach((heading, at) => (heading.style.width = columns[at].width ?? ""));
  const body = element("tbody");
  const more = element("button", "more");
  const table = element("table", "", element("thead", "", element("tr", "", ...headings)), body);
  section.append(element("div", "scroller", table), more);

  const filter = Object.assign(element("input"), { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  if (items.length > FIRST_ROWS) section.querySelector(".bar").append(filter);

  let matches = items;
  const addRows = (count) => {
    for (const item of matches.slice(body.rows.length, body.rows.length + count)) {
      body.append(element("tr", "", ...columns.map((column) => cellIn("td", column, column.cell(item)))));
    }
    more.hidden = body.rows.length === matches.length;
    more.textContent = `Show more (${grouped(matches.length - body.rows.length)} left)`;
  };
  more.onclick = () => addRows(MORE_ROWS);
  filter.oninput = () => {
    const wanted = filter.value.trim().toLowerCase();
    matches = items.filter((item) => textOf(item).toLowerCase().includes(wanted));
    body.replaceChildren();
    addRows(FIRST_ROWS);
  };
  addRows(FIRST_ROWS);
}

function meter(fraction) {
  const filled = element("div");
  filled.style.width = `${100 * Math.min(fraction, 1)}%`;
  return element("div", "meter", filled);
}

function kernelColumns(model, partOf) {
  const allSeconds = sum(model.kernels.map((kernel) => sum(kernel.seconds ?? [])));
  const time = ({ seconds }) =>
    seconds ? [duration(partOf(seconds) * 1e6), meter(partOf(seconds) / allSeconds || 0)] : "–";
  const launches = (kernel) => {
    const [part, all] = [partOf(kernel.launches), sum(kernel.launches)];
    return [grouped(part), element("p", "faint", part === all ? "" : `of ${grouped(all)}`)];
  };
  const name = (kernel) =>
    element("details", "", element("summary", "", kernel.name), element("p", "faint", kernel.occupancy));
  return [
    { heading: "GPU time", width: "90px", isNumber: true, cell: time },
    { heading: "Launches", width: "120px", isNumber: true, cell: launches },
    { heading: "Kernel", cell: name },
  ];
}

function nativeTable(model) {
  return {
    items: model.stayedNative.map((index) => model.kernels[index]),
    columns: [
      ...kernelColumns(model, (byMode) => byMode[NATIVE]),
      { heading: "Why", width: "21%", cell: (kernel) => kernel.reason },
      { heading: "Remedy", width: "32%", cell: (kernel) => prose(kernel.remedy) },
    ],
    textOf: (kernel) => `${kernel.name} ${kernel.reason}`,
    whenEmpty: "None.",
  };
}

function elasticTable(model) {
  const elasticPart = (byMode) => sum(byMode.filter((_, mode) => mode !== NATIVE));
  const modesOf = (kernel) => model.modes.filter((_, mode) => mode !== NATIVE && kernel.launches[mode] > 0).join(", ");
  const items = model.kernels.filter((kernel) => elasticPart(kernel.launches) > 0);
  return {
    items: items.sort((one, other) => elasticPart(other.seconds ?? []) - elasticPart(one.seconds ?? [])),
    columns: [
      ...kernelColumns(model, elasticPart),
      { heading: "Modes", width: "21%", cell: modesOf },
    ],
    textOf: (kernel) => `${kernel.name} ${modesOf(kernel)}`,
    whenEmpty: "None.",
  };
}

function streamTable(model) {
  const progress = ({ lastProgress }) => (lastProgress === null ? "–" : [percent(lastProgress), meter(lastProgress)]);
  return {
    items: [...model.streams].sort((one, other) => other.busy - one.busy),
    columns: [
      { heading: "Stream", cell: (stream) => [swatch(stream.colour ?? "--native"), stream.label] },
      { heading: "GPU", width: "60px", isNumber: true, cell: (stream) => String(stream.gpu) },
      { heading: "Priority", width: "80px", isNumber: true, cell: (stream) => String(stream.priority) },
      { heading: "Launches", width: "120px", isNumber: true, cell: (stream) => grouped(stream.launches) },
      { heading: "Last progress", width: "120px", isNumber: true, cell: progress },
      { heading: "Step", width: "90px", isNumber: true, cell: (stream) => stream.step },
      { heading: "Outcome", width: "20%", cell: (stream) => stream.outcome },
      { heading: "Last share", width: "20%", cell: (stream) => stream.lastShare },
    ],
    textOf: (stream) => stream.label,
    whenEmpty: "The report lists none.",
  };
}

function decisionTable(model, timeline) {
  const labels = new Map(model.streams.map((stream) => [stream.id, stream.label]));
  const streamsOf = (decision) =>
    shortened(decision.streams.map((id) => labels.get(id) ?? `stream ${id}`).join(", "), 300);
  const time = (decision) => {
    const link = element("button", "link", instant(decision.start, 1000));
    link.onclick = () => timeline.reveal(decision.start);
    return link;
  };
  return {
    items: model.decisions,
    columns: [
      { heading: "Time", width: "110px", isNumber: true, cell: time },
      { heading: "Streams", width: "28%", cell: streamsOf },
      { heading: "What", cell: (decision) => decision.what },
      { heading: "Why", width: "32%", cell: (decision) => decision.why },
    ],
    textOf: (decision) => `${decision.what} ${decision.why} ${streamsOf(decision)}`,
    whenEmpty: model.hasTimeline ? "The planner made none." : "The report has no timeline.",
  };
}
