/** The stretch of time that all charts show. It never leaves the run. */
class View {
  static SHORTEST = 1;

  constructor(first, last, onChange) {
    Object.assign(this, { first, last, onChange, start: first, end: last });
  }

  get length() {
    return this.end - this.start;
  }

  timeAt(fraction) {
    return this.start + fraction * this.length;
  }

  show(start, length) {
    const kept = Math.min(Math.max(length, View.SHORTEST), this.last - this.first);
    this.start = Math.min(Math.max(start, this.first), this.last - kept);
    this.end = this.start + kept;
    this.onChange();
  }

  showAll() {
    this.show(this.first, Infinity);
  }

  /** The time at `fraction` of the width stays where it is. */
  zoom(factor, fraction = 0.5) {
    const length = Math.max(this.length / factor, View.SHORTEST);
    this.show(this.timeAt(fraction) - fraction * length, length);
  }

  move(fraction) {
    this.show(this.timeAt(fraction), this.length);
  }

  /** Round times, at most `count` of them. */
  ticks(count) {
    const least = this.length / Math.max(count, 1);
    const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((one) => one >= least);
    const first = Math.ceil(this.start / step);
    const times = Array.from({ length: count + 1 }, (_, at) => (first + at) * step);
    return { step, times: times.filter((time) => time <= this.end) };
  }
}
