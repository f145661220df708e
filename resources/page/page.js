// The page. A model's words only ever enter it as textContent, so markup in them stays text.

const $ = (id) => document.getElementById(id);
const BARS = 10;
const visible = (token) => token.replace(/[ \t\n]|^<eos>$/g, (x) => ({ " ": "␣", "\t": "⇥" })[x] ?? "↵");
const model = JSON.parse($("model").textContent), settings = model.settings;
let writer, timer, busy = false, shown = [];

function showBars() {
  const chances = new Map(writer.candidates(settings)), own = softmax(writer.logits.slice());
  const least = own.slice().sort().at(-Math.min(BARS, own.length));
  shown = [...own.keys()].filter((id) => own[id] >= least).sort((a, b) => own[b] - own[a]).slice(0, BARS);
  const longest = Math.max(own[shown[0]], ...shown.map((id) => chances.get(id) ?? 0));
  shown.forEach((id, place) => {
    const bar = $("bars").children[place], [name, track, share] = bar.children, chance = chances.get(id);
    name.textContent = visible(model.tokens[id]);
    share.textContent = chance ? `${(100 * chance).toFixed(1)}%` : model.words.cut;
    track.style.setProperty("--chance", (chance ?? 0) / longest);
    track.style.setProperty("--own", own[id] / longest);
    bar.classList.toggle("cut", !chance);
    bar.disabled = !writer.isText(id);
  });
}

function setBusy(now) {
  clearTimeout(timer);
  $("write").textContent = (busy = now) ? model.words.stop : model.words.write;
  $("text").setAttribute("aria-busy", now);
}

function* writing(prefix, length) {
  yield* writer.begin(prefix);
  for (let n = 0; n < length; n++) yield writer.take(writer.draw(settings));
}

// Works for a moment at a time, so that the text streams and the page stays alive.
function write(length) {
  const work = writing(($("typed").textContent = $("prefix").value), length), box = $("text");
  $("written").textContent = "";
  setBusy(length > 0);
  (function go() {
    const until = performance.now() + 25;
    let text = "", step;
    do text += (step = work.next()).value ?? "";
    while (!step.done && performance.now() < until && text.length < 24);
    const following = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
    $("written").append(text);
    if (following) box.scrollTop = box.scrollHeight;
    showBars();
    step.done ? setBusy(false) : (timer = setTimeout(go));
  })();
}

function showTemperature() {
  $("degrees").textContent = $("temperature").value = settings.temperature;
}

// As in #prefix=The%20river&length=40&temperature=0
function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of Object.keys(settings))
    if (parseFloat(given.get(name)) >= 0) settings[name] = parseFloat(given.get(name));
  if (given.has("prefix")) $("prefix").value = given.get("prefix");
  showTemperature();
  write(given.has("prefix") || given.has("length") ? settings.length : 0);
}

async function main() {
  writer = new Writer(model, await unpack(model.layout, $("weights").textContent));
  for (let place = 0; place < Math.min(BARS, model.tokens.length); place++) {
    const bar = $("bars").appendChild($("bar").content.firstElementChild.cloneNode(true));
    bar.onclick = () => {
      setBusy(false);
      $("written").append(writer.take(shown[place]));
      showBars();
    };
  }
  $("write").onclick = () => (busy ? setBusy(false) : write(settings.length));
  $("prefix").oninput = () => write(0);
  $("temperature").oninput = () => {
    settings.temperature = $("temperature").valueAsNumber;
    showTemperature();
    showBars();
  };
  (window.onhashchange = followAddress)();
  $("write").disabled = false;
}

main().catch((error) => ($("text").textContent = `${model.words.failed} (${error})`));
