function fillAnswer(section, { isYes, text }) {
  const word = isYes === null ? "Unclear" : isYes ? "Yes" : "No";
  section.append(element("p", `answer ${isYes ? "yes" : "not-yes"}`, word), element("p", "", ...prose(text)));
}

function fillHeader(model) {
  if (model.command) document.title = `${model.command} – ${document.title}`;
  byId("command").append(model.command);
  byId("circumstances").append(model.circumstances);
  byId("caveats").append(...model.caveats.map((caveat) => element("p", "caveat", caveat)));
  fillAnswer(byId("active"), model.active);
  fillAnswer(byId("helped"), model.helped);
  byId("energy").hidden = !model.energy;
  if (!model.energy) return;
  byId("energy").append(element("p", "answer", model.energy.amount), element("p", "", model.energy.text));
}

function explainEmptyTimeline(model) {
  const why = model.hasTimeline ? "No launch was timed." : "The report has none, as with `ELASTIC_TIMELINE=off`.";
  byId("timeline").replaceChildren(element("h2", "", "Timeline"), element("p", "faint", ...prose(why)));
}

function main() {
  const model = readModel(JSON.parse(byId("figures").textContent));
  fillHeader(model);
  const timeline = model.isEmpty ? null : new Timeline(model);
  fillTable(byId("native"), nativeTable(model));
  fillTable(byId("elastic"), elasticTable(model));
  fillTable(byId("streams"), streamTable(model));
  fillTable(byId("decisions"), decisionTable(model, timeline));
  // Last, since the tables may bring a scroll bar that narrows the charts.
  if (timeline) timeline.draw();
  else explainEmptyTimeline(model);
}

main();
