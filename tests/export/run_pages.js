// Runs exported pages without a browser. Reads [[page, prefixes, length]…], and prints for each
// prefix its ids, the chances of the next token, and the greedy text.
const fs = require("fs");

async function run([path, prefixes, length]) {
  const scripts = [...fs.readFileSync(path, "utf8").matchAll(/<script.*?>(.*?)<\/script>/gs)];
  const [json, weights, code] = scripts.map((found) => found[1]), model = JSON.parse(json);
  const { Writer, unpack, softmax, OPERATIONS } = new Function(
    `${code.split("// The page.")[0]}; return { Writer, unpack, softmax, OPERATIONS };`,
  )();
  const writer = new Writer(model, await unpack(model.layout, weights));
  return prefixes.map((prefix) => {
    [...writer.begin(prefix)];
    const own = [...softmax(writer.logits.slice())], cut = writer.candidates(model.settings);
    const began = process.cpuUsage();
    const text = Array.from({ length }, () => writer.take(writer.draw({ temperature: 0 }))).join("");
    const seconds = process.cpuUsage(began).user / 1e6, spell = writer.tokenizer.decoder(prefix);
    const ids = writer.tokenizer.encode(prefix), again = ids.map((id) => spell(model.tokens[id]));
    return { ids, own, cut, text, seconds, again: again.join(""), knows: Object.keys(OPERATIONS) };
  });
}

(async () => {
  const results = [];
  for (const job of JSON.parse(fs.readFileSync(0, "utf8"))) results.push(await run(job));
  console.log(JSON.stringify(results));
})();
