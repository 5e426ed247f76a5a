<template>
  <section class="society">
    <header :style="{ borderColor: cascade.colour }">
      <h2 :style="{ color: cascade.colour }">{{ cascade.label }}</h2>
      <span class="tally">{{ cascade.tally }}</span>
    </header>
    <p class="about">{{ cascade.about }}</p>
    <p class="readiness">{{ cascade.readiness }}</p>
    <div class="drawing">
      <canvas ref="canvas" width="1080" height="1080"></canvas>
      <svg viewBox="-1080 -1080 2160 2160" role="application" tabindex="0"
        :aria-label="`${drawn.names.length} people. Arrow keys move among them.`" @keydown="walk"
        @mousemove="hovered = nearest($event)" @click="choose(nearest($event))">
        <path v-for="(tie, person) in cascade.contacts" :key="'own' + person" class="own"
          :class="{ close: tie === 'strong' }" :d="line([cascade.chosen, person])" />
        <path v-for="link in cascade.links" :key="link.kind + link.ends" class="link"
          :class="[link.kind, { fresh: link.fresh }]" :d="line(link.ends)" />
        <g v-for="mark in cascade.marks" :key="'mark' + mark.person" :data-marked="mark.person"
          class="mark" :class="{ fresh: mark.fresh }" :transform="at(mark.person, mark.scale)">
          <path :d="mark.shape" :fill="mark.fill" :stroke="mark.edge" />
          <text v-if="mark.gap" y="0.5">?</text>
        </g>
        <circle v-if="cascade.chosen !== null" class="chosen" :transform="at(cascade.chosen)" r="1.9" />
        <title>{{ drawn.names[hovered] }}</title>
      </svg>
    </div>
    <p class="story" aria-live="polite">
      <template v-if="cascade.chosen !== null">
        <b>{{ drawn.names[cascade.chosen] }}:</b> {{ cascade.story.join(" ") }}
      </template>
      <template v-else-if="cascade.retold">{{ cascade.retold }}</template>
      <span v-else class="hint">
        Click a person, or use the arrow keys in the drawing, to read what they heard and did.
      </span>
    </p>
  </section>
</template>

<script>
module.exports = {
  data: () => ({ hovered: 0 }),
  computed: {
    drawn() {
      return Object.freeze(JSON.parse(this.backdrop));
    },
  },
  mounted() {
    this.paint();
  },
  watch: {
    backdrop() {
      this.paint();
    },
  },
  methods: {
    point(person) {
      // The two props arrive one after the other, so a person may briefly have no place.
      return this.drawn.points[person] || [0, 0];
    },
    nearest({ target, currentTarget, clientX, clientY }) {
      const mark = target.closest(".mark");
      if (mark) return Number(mark.dataset.marked);
      const toDrawing = currentTarget.getScreenCTM().inverse();
      const mouse = new DOMPoint(clientX, clientY).matrixTransform(toDrawing);
      const distances = this.drawn.points.map(([x, y]) => Math.hypot(x - mouse.x, y - mouse.y));
      return distances.indexOf(Math.min(...distances));
    },
    walk(event) {
      if (event.key === "Escape") return this.choose(null);
      const ways = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
      if (!ways[event.key]) return;
      event.preventDefault();
      const { chosen, violator } = this.cascade;
      if (chosen === null) return this.choose(violator);
      const [[right, down], [x0, y0]] = [ways[event.key], this.point(chosen)];
      const costs = this.drawn.points.map(([x, y]) => {
        const ahead = (x - x0) * right + (y - y0) * down;
        return ahead > 0 ? ahead + 2 * Math.abs((x - x0) * down + (y - y0) * right) : Infinity;
      });
      if (costs.some(isFinite)) this.choose(costs.indexOf(Math.min(...costs)));
    },
    line(ends) {
      return "M" + ends.map(this.point).join("L");
    },
    at(person, scale = 1) {
      return `translate(${this.point(person)}) scale(${Math.max(this.drawn.size, 22) * scale})`;
    },
    // On a canvas, since thousands of ties in SVG stall the browser at every hop.
    paint() {
      const { ties, opacity, points, holders, size, colours } = this.drawn;
      const pen = this.$refs.canvas.getContext("2d");
      const dot = ([x, y], radius) => {
        pen.beginPath();
        pen.arc(x, y, radius * size, 0, 2 * Math.PI);
        pen.fill();
      };
      pen.setTransform(0.5, 0, 0, 0.5, 540, 540);
      pen.clearRect(-1080, -1080, 2160, 2160);
      pen.fillStyle = colours.holder;
      holders.forEach((person) => dot(points[person], 1.55));
      pen.fillStyle = colours.unaware;
      for (const [ends, colour, width] of [[ties.weak, "#bcc6d0", 4], [ties.strong, "#7c8996", 7]]) {
        Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
        for (let end = 0; end < ends.length; end += 2) {
          pen.beginPath();
          pen.moveTo(...points[ends[end]]);
          pen.lineTo(...points[ends[end + 1]]);
          pen.stroke();
        }
      }
      pen.globalAlpha = 1;
      points.forEach((point) => dot(point, 0.36));
    },
  },
};
</script>
