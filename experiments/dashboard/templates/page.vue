<template>
  <div class="dashboard">
    <div class="main">
      <jupyter-widget :widget="transport" />
      <div class="refusal" role="alert"><p>{{ refusal }}</p></div>
      <div class="frame">
        <div v-if="stage" class="stage">
          <div class="incident">
            <h2>{{ stage.title }}</h2>
            <p>{{ stage.text }}</p>
          </div>
          <div class="status">
            <p class="when">{{ stage.when }}</p>
            <p class="policy">{{ stage.policy }}</p>
          </div>
          <div class="societies">
            <jupyter-widget v-for="society in societies" :key="society" :widget="society" />
          </div>
          <div class="legend">
            <div v-for="(entries, title) in stage.legend.marks" :key="title">
              <b>{{ title }}</b>
              <span v-for="(entry, label) in entries" :key="label">
                <svg viewBox="-2 -2 4 4">
                  <path :d="entry.shape" :fill="entry.fill" :stroke="entry.edge" :transform="`scale(${entry.scale})`" />
                </svg>
                {{ label }}
              </span>
            </div>
            <div>
              <b>Lines</b>
              <span v-for="(label, kind) in { 'link saw fresh': stage.legend.saw, 'link told fresh': 'was told',
                'link answered': 'sanctioned in turn', 'strong-tie': 'friends', 'weak-tie': 'acquaintances',
                own: 'chosen person’s ties' }" :key="kind">
                <svg viewBox="-2 -2 4 4"><path d="M-2 0H2" :class="kind" /></svg>
                {{ label }}
              </span>
            </div>
          </div>
          <div class="charts">
            <div class="finder">
              <input type="search" list="people" aria-label="Find a person" placeholder="Find a person"
                @change="find($event.target.value)" @keydown.enter="find($event.target.value)" />
              <datalist id="people">
                <option v-for="(name, person) in names" :key="person" :value="name"></option>
              </datalist>
              <p role="alert">{{ stage.notFound }}</p>
            </div>
            <div v-for="(chart, place) in stage.charts" :key="chart.title" class="chart">
              <h3>{{ chart.title }}</h3>
              <p v-for="[total, color] in chart.totals" :key="color" class="total" :style="{ color }">{{ total }}</p>
              <jupyter-widget v-if="plots[place]" :key="plots[place]" :widget="plots[place]" />
            </div>
            <p v-if="stage.hasControl" class="hint">Dotted lines are the same societies without the policy.</p>
          </div>
        </div>
      </div>
      <div class="notes">
        <p>This is one run, and not an estimate. “normcascade compare” gives ratios with intervals.</p>
        <p v-for="note in stage && stage.notes" :key="note">{{ note }}</p>
      </div>
    </div>
    <jupyter-widget :widget="sidebar" />
  </div>
</template>
