// A recording with its marks. The wheel zooms, and a drag draws a mark, or moves one or one of its edges.
// Python draws the lines and keeps the marks. Times are in seconds, and a mark is [number, start, end, label].
export default {
  template: `
    <div class="timeline" :class="{ crowded: marks.length > 16 }">
      <div class="plot" ref="plot" @wheel.prevent="zoom" @pointerdown="grab($event, null, [0, 1])"
           @pointermove="pull" @pointerup="release" @pointercancel="drag = null">
        <div v-html="lines" style="height: 100%"></div>
        <div v-for="mark in marks" :key="mark[0]" class="mark" :class="{ chosen: mark[0] === chosen }"
             :style="place(drag?.number === mark[0] ? drag.span : mark.slice(1))"
             @pointerdown.stop="grab($event, mark, [1, 1])">
          {{ mark[3] }}
          <div class="edge" style="left: 0" @pointerdown.stop="grab($event, mark, [1, 0])"></div>
          <div class="edge" style="right: 0" @pointerdown.stop="grab($event, mark, [0, 1])"></div>
        </div>
        <div v-if="drag?.number === null" class="mark chosen" :style="place(drag.span)"></div>
      </div>
      <div class="times"><span v-for="time in times">{{ time }}</span></div>
    </div>`,
  props: { lines: String, view: Array, marks: Array, times: Array, chosen: Number },
  data: () => ({ drag: null, factor: 1, timer: null }),
  methods: {
    timeAt(event) {
      const { left, width } = this.$refs.plot.getBoundingClientRect();
      const share = Math.min(Math.max((event.clientX - left) / width, 0), 1);
      return this.view[0] + share * (this.view[1] - this.view[0]);
    },
    place([first, second]) {
      const percent = (time) => (100 * (time - this.view[0])) / (this.view[1] - this.view[0]);
      return { left: `${percent(Math.min(first, second))}%`, right: `${100 - percent(Math.max(first, second))}%` };
    },
    // `moves` says which of the two ends follow the pointer.
    grab(event, mark, moves) {
      const at = this.timeAt(event);
      const from = mark ? mark.slice(1, 3) : [at, at];
      this.drag = { number: mark ? mark[0] : null, x: event.clientX, at, from, span: from, moves };
      this.$refs.plot.setPointerCapture(event.pointerId);
    },
    pull(event) {
      if (!this.drag) return;
      const { at, from, moves } = this.drag;
      this.drag.span = from.map((time, end) => time + moves[end] * (this.timeAt(event) - at));
    },
    release(event) {
      if (!this.drag) return;
      const { number, x, span } = this.drag;
      if (Math.abs(event.clientX - x) < 4) this.$emit("choose", { number });
      else this.$emit("place", { number, start: Math.min(...span), end: Math.max(...span) });
      this.drag = null;
    },
    // A wheel sends many small steps, which are gathered so that Python draws once for several.
    zoom(event) {
      this.factor *= Math.exp(event.deltaY / 300);
      this.timer ??= setTimeout(() => {
        this.$emit("zoom", { around: this.timeAt(event), factor: this.factor });
        [this.factor, this.timer] = [1, null];
      }, 40);
    },
  },
};
