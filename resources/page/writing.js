// Sampling, as in lmstudio/inference/sampling.py.

class Writer {
  constructor(model, arrays) {
    this.model = model;
    this.first = arrays.first.data;
    this.network = new Network(model.nodes, arrays);
    this.tokenizer = new Tokenizer(model.tokenizer, model.tokens);
  }

  // Reads a prefix, pausing after each token.
  *begin(prefix) {
    this.network.start();
    this.spell = this.tokenizer.decoder(prefix);
    this.logits = this.first;
    for (const id of [...this.model.opening, ...this.tokenizer.encode(prefix)]) {
      const logits = this.network.read(id);
      if (prefix) this.logits = logits;
      yield "";
    }
  }

  // The tokens that can be drawn, likeliest first, each as [id, chance].
  candidates({ temperature, top_p }) {
    const { logits, model } = this, best = this.likeliest();
    if (temperature < 1e-30) return [[best, 1]];
    const weights = logits.map((x, id) => (this.isText(id) ? Math.exp((x - logits[best]) / temperature) : 0));
    const total = weights.reduce((a, b) => a + b), floor = Math.min(((1 - top_p) * total) / model.tokens.length, 1);
    const ids = [];
    weights.forEach((weight, id) => weight && weight >= floor && ids.push(id));
    let reached = 0;
    const kept = ids.sort((a, b) => logits[b] - logits[a])
      .filter((id, place) => (!place || reached < top_p * total) && (reached += weights[id]));
    return kept.length ? kept.map((id) => [id, weights[id] / reached]) : [[best, 1]];
  }

  isText(id) {
    return id >= this.model.specials || id === this.model.opening[0];
  }

  likeliest() {
    let best = -1;
    this.logits.forEach((x, id) => this.isText(id) && (best < 0 || x > this.logits[best]) && (best = id));
    return best;
  }

  draw(settings) {
    const candidates = this.candidates(settings);
    let left = Math.random();
    return (candidates.find(([, chance]) => (left -= chance) < 0) ?? candidates[0])[0];
  }

  // Goes on with this token, and gives its text.
  take(id) {
    this.logits = this.network.read(id);
    return this.spell(this.model.tokens[id]);
  }
}
