<template>
  <div class="transport">
    <button class="play" :disabled="!playing && !state.on" @click="playing ? stop() : play()">
      {{ playing ? "Pause" : "Play" }}
    </button>
    <button :disabled="!state.back" @click="go('back')">Back</button>
    <button v-for="(label, name) in moves" :key="name" :disabled="!state.on" @click="go(name)">
      {{ label }}
    </button>
    <button @click="halt(), reset()">Reset</button>
    <div class="guide">
      Two copies of one society meet the same act. Press Play to see who hears of it and who
      sanctions it. A hop is one retelling, and a step is like a day.
      <div v-if="state.work.length" class="work" role="status">
        <button @click="stop()">Stop</button>
        <p v-if="state.stopping">Stopping, once the answers under way have come.</p>
        <div v-else>
          <p v-for="(work, depth) in state.work.slice(-2)" :key="depth">
            <progress v-if="work.total" :value="work.done" :max="work.total"></progress>
            <progress v-else></progress>
            {{ work.label }}{{ work.total ? `: ${work.done} of ${work.total}` : "" }}
          </p>
        </div>
      </div>
    </div>
  </div>
</template>

<script>
const MILLISECONDS_A_HOP = 700;

// The browser asks for each hop, so Pause needs no answer, and a tab that is gone asks for none.
module.exports = {
  data: () => ({ playing: false, timer: null }),
  computed: {
    moves() {
      const skip = `+${this.state.skip} steps`;
      return { next_hop: "Next hop", next_incident: "Next incident", skip, end: "To the end" };
    },
  },
  watch: {
    state(now, before) {
      if (!this.playing) return;
      if (!now.on || (now.fault && now.fault !== before.fault)) return this.halt();
      if (String(now.seen) === String(before.seen)) return;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.move("next_hop"), MILLISECONDS_A_HOP);
    },
  },
  methods: {
    play() {
      this.playing = true;
      this.move("next_hop");
    },
    halt() {
      this.playing = false;
      clearTimeout(this.timer);
    },
    stop() {
      this.halt();
      this.pause(this.state.seen);
    },
    go(name) {
      if (this.playing) this.stop();
      this.move(name);
    },
  },
};
</script>
