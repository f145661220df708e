// Typed text to tokens and back, by the rules of lmstudio/text/tokenizers.

const END = "<eos>";
const CJK = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー`;
const pattern = (parts, ...values) => new RegExp(String.raw(parts, ...values), "gu");
const has = (text, wanted) => text.search(wanted) >= 0;
const UNSPACED = pattern`^[${CJK}\u3000-\u303f\uff00-\uffef]`;
const ALSO_UNSPACED = pattern`^[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]`;
const LETTER = String.raw`(?![${CJK}\u0e00-\u0eff\uac00-\ud7af])[\p{L}\p{N}]`;
const ADDRESS = /^[#@][\p{L}\p{N}_]|^\w+:\/\/|^www\.|.@.+\./u;

class Tokenizer {
  constructor(rules, tokens) {
    Object.assign(this, rules);
    this.ids = new Map(tokens.map((token, id) => [token, id]));
    this.ranks = new Map(rules.merges.map((pair, rank) => [JSON.stringify(pair), rank]));
    this.longest = tokens.reduce((most, token) => Math.max(most, token.length), 1);
    this.isWords = ["word", "whitespace"].includes(this.unit);
  }

  encode(typed) {
    const text = this.clean(this.respell(typed).replace(/\r\n?/g, "\n").replaceAll("\ufeff", "").normalize());
    const pieces = this.isWords ? this.cutWords(text) : this.unit === "subword" ? this.cutSubwords(text) : [...text];
    return pieces
      .filter((piece) => !this.isWords || (piece === "\n" ? this.lines : !this.words_only || /[\p{L}\p{N}]/u.test(piece)))
      .map((piece) => this.ids.get(this.lines && piece === "\n" ? END : this.fold_case ? this.lower(piece) : piece) ?? 0);
  }

  // With the kind of quotation marks that the model knows.
  respell(text) {
    return text.replace(/['"‘’“”]/g, (mark, at) => {
      const opens = /^[\s([]?$/.test(text[at - 1] ?? "");
      const twin = { "'": opens ? "‘" : "’", '"': opens ? "“" : "”", "“": '"', "”": '"' }[mark] ?? "'";
      return !this.marks.includes(mark) && this.marks.includes(twin) ? twin : mark;
    });
  }

  lower(text) {
    if (["tr", "az"].includes(this.language)) text = text.replaceAll("I", "ı");
    return text.replaceAll("İ", "i").toLowerCase();
  }

  clean(text) {
    const { cleaning, lines, unit, version } = this;
    if (lines && (this.rows || version > 2)) text = text.replaceAll(END, "\n    ");
    if (version > 1 && (cleaning === "letters" || (unit === "word" && cleaning === "none"))) {
      if (unit === "word" && !lines) text = text.replace(pattern`(?<=[${CJK}])\n(?=[${CJK}])`, "");
      if (unit === "word") text = text.replaceAll("\u200b", " ");
      text = text.replace(/(?!\u200b)\p{DI}/gu, (unseen) => (this.marks.includes(unseen) ? unseen : ""));
      text = text.replace(pattern`(?<=${LETTER})[’‘ʼ´\x60＇′](?=${LETTER})`, "'");
    }
    if (cleaning === "textbook") text = text.replace(/[^A-Za-z\n]/gu, " ").toLowerCase();
    if (cleaning === "letters")
      text = this.lower(text)
        .replaceAll("’", "'")
        .replace(/[^\p{L}\p{M}'\u200c\u200d \n]/gu, " ")
        .replace(/(?<![\p{L}\p{M}])[\p{M}'\u200c\u200d]+|['\u200c\u200d]+(?![\p{L}\p{M}'\u200c\u200d])/gu, " ");
    if (cleaning === "none" && this.words_only && !this.isWords) text = text.replace(/[\p{P}\p{S}]/gu, "");
    if (cleaning === "none" && this.fold_case && !this.isWords) text = this.lower(text);
    if (!lines && (cleaning === "none" || this.isWords)) return text;
    if (!lines && (unit !== "char" || cleaning !== "textbook")) text = text.replaceAll("\n", " ");
    text = text.trimStart().replace(/\s*\n\s*/g, lines ? "\n" : "");
    return cleaning === "none" ? text : text.replace(/ +/g, " ");
  }

  cutSubwords(text) {
    return (text.match(/ ?[\p{L}\p{M}]{1,32}| ?\p{N}{1,8}| ?\S|\s/gu) ?? []).flatMap((piece) => {
      for (const parts = [...piece]; ; ) {
        const ranks = parts.slice(1).map((part, n) => this.ranks.get(JSON.stringify([parts[n], part])) ?? Infinity);
        const best = Math.min(...ranks), at = ranks.indexOf(best);
        if (best === Infinity) return parts;
        parts.splice(at, 2, parts[at] + parts[at + 1]);
      }
    });
  }

  // The app's dictionaries are too large to bring along. So the text is cut finely by Unicode's
  // rules, and the pieces are joined into the likeliest of the model's own words: ids fall with
  // frequency, so by Zipf's law a word costs the logarithm of its id.
  cutWords(text) {
    const elides = ["fr", "it", "ca"].includes(this.language) ? "|(?<=')" : "";
    const finer = pattern`(?<=[${CJK}])|(?=[${CJK}])|(?<=^_+)|(?=_+$)${elides}`;
    const pieces = text.split(/(\s)/).filter(Boolean).flatMap((run) => {
      if (this.unit !== "word") return [run];
      const segments = new Intl.Segmenter("en", { granularity: "word" }).segment(run);
      return [...segments].flatMap(({ segment }) => segment.split(finer));
    });
    const best = [{ cost: 0 }];
    for (let stop = 1; stop <= pieces.length; stop++)
      for (let start = stop - 1; start >= Math.max(stop - this.longest, 0); start--) {
        const word = pieces.slice(start, stop).join(""), alone = start === stop - 1;
        const id = this.ids.get(this.fold_case ? this.lower(word) : word);
        const cost = best[start].cost + (id === undefined ? 20 : 3 + Math.log(id + 1));
        if (alone || (id !== undefined && cost < best[stop].cost)) best[stop] = { cost, start, word };
      }
    const words = [];
    for (let at = pieces.length; at; at = best[at].start) words.push(best[at].word);
    return words.reverse().filter((word) => word === "\n" || word.trim());
  }

  // Gives a function for the text that each further token adds to `before`.
  decoder(before) {
    const ends = (token) => token === END && this.has_end;
    if (!this.isWords) return (token) => (ends(token) ? "\n" : token);
    let glued = true, last = "", quotes = {};
    const unspaced = (text) => has(text, UNSPACED) || (this.version > 1 && has(text, ALSO_UNSPACED));
    const isAddress = (token) => this.version > 1 && ADDRESS.test(token);
    const touches = (token) => { // what comes before it, and what comes after
      const tight = unspaced([...last].at(-1) ?? "") || unspaced(token);
      const family = /^["“”„«»]$/.test(token) ? "double" : /^['‘’‚‹›]$/.test(token) && "single";
      if (/^[#@]/.test(token) && isAddress(token)) return [false, false];
      if (family) {
        const opener = quotes[family], reopened = opener === token && !`"'`.includes(token);
        const closes = (opener && !reopened) || "”’".includes(token) || (token === "'" && last.endsWith("s"));
        quotes[family] = closes ? undefined : token;
        return closes ? [true, false] : [tight, true];
      }
      if (/^[\p{L}\p{M}\p{N}]/u.test(token)) return [tight && !isAddress(last), token.endsWith("'")];
      return [tight || /^[\p{Pe}.,;:!?%…।॥،؛؟\-—/]$/u.test(token), /^[\p{Ps}\p{Sc}¿¡#\-—/]$/u.test(token)];
    };
    const add = (token) => {
      if (ends(token)) return ([quotes, glued] = [{}, true]), "\n";
      const [left, right] = this.unit === "word" ? touches(token) : [false, false];
      const text = (glued || left ? "" : " ") + token;
      [glued, last] = [right, token];
      return token === "'" ? text : text.replaceAll("'", this.apostrophe);
    };
    this.cutWords(before.slice(-2000).split("\n").at(-1)).forEach(add);
    glued ||= /\s$/.test(before);
    return add;
  }
}
