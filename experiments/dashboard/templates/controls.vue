<template>
  <aside class="controls">
    <h1>normcascade</h1>
    <fieldset v-for="(group, title) in groups" :key="title">
      <legend>{{ title }}</legend>
      <div v-for="control in group" v-show="control.applies" :key="control.key" :title="control.help">
        <label :for="control.key">{{ control.label }}</label>
        <details v-if="control.ticks.length" class="ticks">
          <summary :id="control.key" :aria-label="control.label">
            {{ ticked(control).join(", ").replaceAll("_", " ") || "none" }}
          </summary>
          <label v-for="tick in control.ticks" :key="tick.text" :title="tick.help" :class="{ set: tick.isSet }">
            <input type="checkbox" :checked="isOn(control, tick)" @change="toggle(control, tick, $event)" />
            {{ tick.text }}
          </label>
        </details>
        <select v-else-if="control.options.length" :id="control.key" :value="shown(control)"
          @change="set(control.key, $event.target.value)">
          <option v-for="option in control.options" :key="option" :value="option">{{ option }}</option>
        </select>
        <span v-else-if="typeof control.value === 'number'" class="slider">
          <input :id="control.key" type="range" min="0" max="1" step="0.01" :value="shown(control)"
            @input="set(control.key, Number($event.target.value))" />
          <output>{{ Number(shown(control).toPrecision(3)) }}</output>
        </span>
        <input v-else :id="control.key" inputmode="numeric" :value="shown(control)"
          @input="hold(control.key, $event.target.value)" @change="change(changes)" />
        <p v-if="control.hint" class="hint">{{ control.hint }}</p>
        <p v-if="control.warning" class="hint warning" role="status">{{ control.warning }}</p>
      </div>
    </fieldset>
    <button @click="save(changes)">Export study file</button>
  </aside>
</template>

<script>
// The browser holds the values, so that Export and a reload have them whatever the server is doing.
module.exports = {
  data: () => ({ changes: {} }),
  created() {
    this.changes = { ...this.opening };
  },
  watch: {
    exported([number, text], [before]) {
      if (number === before) return;
      const href = "data:application/toml;charset=utf-8," + encodeURIComponent(text);
      Object.assign(document.createElement("a"), { href, download: "study.toml" }).click();
    },
  },
  methods: {
    shown(control) {
      return control.key in this.changes ? this.changes[control.key] : control.value;
    },
    ticked(control) {
      return this.shown(control).split(",").filter(Boolean);
    },
    isOn(control, { on }) {
      const ticked = this.ticked(control);
      return on.length ? on.every((name) => ticked.includes(name)) : !ticked.length;
    },
    toggle(control, tick, { target }) {
      const others = this.ticked(control).filter((name) => !tick.on.includes(name));
      const turnedOn = tick.on.length ? [...others, ...tick.on] : [];
      this.set(control.key, String(target.checked ? turnedOn : others));
      target.checked = this.isOn(control, tick); // "none" cannot be unticked
    },
    hold(key, value) {
      // A setting brings its own network, gossip and mechanisms.
      const kept = ([name]) => key !== "setting" || !/^(network|gossip|society)\./.test(name);
      this.changes = { ...Object.fromEntries(Object.entries(this.changes).filter(kept)), [key]: value };
      history.replaceState(history.state, "", "?" + new URLSearchParams(this.changes));
    },
    set(key, value) {
      this.hold(key, value);
      this.change(this.changes);
    },
  },
};
</script>
