// Elements and wording. Names from the report reach the page only through `element`, as text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** The pieces of a sentence in which `backquotes` mark code. */
const prose = (sentence) => sentence.split("`").map((piece, at) => (at % 2 ? element("code", "", piece) : piece));

const grouped = (count) => count.toLocaleString("en-US");
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function percent(fraction) {
  if (fraction > 0 && fraction < 0.01) return "<1%";
  return fraction > 0.99 && fraction < 1 ? ">99%" : `${Math.round(fraction * 100)}%`;
}

function unitFor(microseconds) {
  if (microseconds >= 1e6) return { size: 1e6, name: "s" };
  return microseconds >= 1e3 ? { size: 1e3, name: "ms" } : { size: 1, name: "µs" };
}

function duration(microseconds) {
  const unit = unitFor(microseconds);
  return `${Number((microseconds / unit.size).toPrecision(3))} ${unit.name}`;
}

/** A time, with enough digits to tell it from one that is `step` later. */
function instant(microseconds, step) {
  const unit = unitFor(Math.max(microseconds, step));
  const decimals = Math.max(0, Math.ceil(-Math.log10(step / unit.size) - 1e-9));
  return `${(microseconds / unit.size).toFixed(decimals)} ${unit.name}`;
}
