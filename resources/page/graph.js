// Runs the step graph of lmstudio/models/neural/graph.py. An array is {shape, data, constant}.

const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);
const stridesOf = (shape) => shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));

// For each element of an array of this shape, where it lies in one with these strides.
function places(shape, strides) {
  let found = new Int32Array(1);
  shape.forEach((length, axis) => {
    const before = found;
    found = new Int32Array(before.length * length);
    for (let i = 0, at = 0; i < before.length; i++)
      for (let j = 0; j < length; j++) found[at++] = before[i] + j * strides[axis];
  });
  return found;
}

// Each operation is given its output and inputs once, and returns the function for every step.

// One function for all: a loop that was handed one of several would be far slower.
function arithmetic(name, a, b, c) {
  switch (name) {
    case "add": return a + b;
    case "multiply": return a * b;
    case "maximum": return Math.max(a, b);
    case "tanh": return Math.tanh(a);
    case "subtract": return a - b;
    case "divide": return a / b;
    case "exp": return Math.exp(a);
    case "less": return a < b ? 1 : 0;
    default: return a ? b : c; // where
  }
}

const elementwise = (name) => (out, x, y = x, z = x) => {
  const [i, j, k] = [x, y, z].map(({ shape }) => {
    const own = [...Array(out.shape.length - shape.length).fill(1), ...shape];
    return places(out.shape, stridesOf(own).map((s, axis) => (own[axis] > 1 ? s : 0)));
  });
  const [o, a, b, c] = [out.data, x.data, y.data, z.data];
  return () => {
    for (let n = 0; n < o.length; n++) o[n] = arithmetic(name, a[i[n]], b[j[n]], c[k[n]]);
  };
};

const rowwise = (f) => (out, x) => () => {
  out.data.set(x.data);
  for (let at = 0, width = x.shape.at(-1); at < x.data.length; at += width)
    f(out.data.subarray(at, at + width));
};

function transpose(out, x, order) {
  const strides = stridesOf(x.shape);
  const from = places(out.shape, Array.from(order.data, (axis) => strides[axis]));
  const [o, a] = [out.data, x.data];
  return () => {
    for (let n = 0; n < o.length; n++) o[n] = a[from[n]];
  };
}

// Each row of the matrix times the vector. Four rows at a time share the reading of the vector.
function multiply(out, matrix, vector) {
  const length = vector.length, last = out.length - 1;
  for (let row = 0; row <= last; row += 4) {
    const i = row * length, j = Math.min(row + 1, last) * length;
    const k = Math.min(row + 2, last) * length, l = Math.min(row + 3, last) * length;
    let p = 0, q = 0, r = 0, s = 0;
    for (let n = 0; n < length; n++) {
      const x = vector[n];
      p += matrix[i + n] * x;
      q += matrix[j + n] * x;
      r += matrix[k + n] * x;
      s += matrix[l + n] * x;
    }
    out[row] = p;
    if (row + 1 <= last) out[row + 1] = q;
    if (row + 2 <= last) out[row + 2] = r;
    if (row + 3 <= last) out[row + 3] = s;
  }
}

const slices = (data, length) =>
  Array.from({ length: data.length / length }, (_, n) => data.subarray(n * length, (n + 1) * length));

function matmul(out, x, y) {
  if (y.shape.length === 1) return () => multiply(out.data, x.data, y.data);
  const [inner, width] = y.shape.slice(-2), batches = y.data.length / (inner * width);
  const turned = { shape: [batches, width, inner], data: new Float32Array(y.data.length) };
  const turn = transpose(turned, { shape: [batches, inner, width], data: y.data }, { data: [0, 2, 1] });
  const rows = slices(x.data, inner), results = slices(out.data, width);
  const matrices = slices(turned.data, inner * width), earlier = new Float32Array(x.data.length).fill(NaN);
  // A window that has moved on by a token has mostly the rows that it had, each one place up.
  const hasMovedUp = (n) => {
    for (let i = n * inner; i < (n + 1) * inner; i++) if (x.data[i] !== earlier[i + inner]) return false;
    return true;
  };
  turn();
  return () => {
    if (!y.constant) turn();
    rows.forEach((row, n) => {
      if (y.constant && batches === 1 && n + 1 < rows.length && hasMovedUp(n)) results[n].set(results[n + 1]);
      else multiply(results[n], matrices[Math.floor((n * batches) / rows.length)], row);
    });
    earlier.set(x.data);
  };
}

function softmax(row) {
  let top = -Infinity, total = 0;
  for (let n = 0; n < row.length; n++) if (row[n] > top) top = row[n];
  for (let n = 0; n < row.length; n++) total += row[n] = row[n] < top - 60 ? 0 : Math.exp(row[n] - top);
  for (let n = 0; n < row.length; n++) row[n] /= total;
  return row;
}

function layerNorm(row) {
  let mean = 0, variance = 0;
  for (let n = 0; n < row.length; n++) mean += row[n];
  mean /= row.length;
  for (let n = 0; n < row.length; n++) variance += (row[n] - mean) * (row[n] - mean);
  const scale = 1 / Math.sqrt(variance / row.length + 1e-5);
  for (let n = 0; n < row.length; n++) row[n] = (row[n] - mean) * scale;
}

const OPERATIONS = {
  take: (out, table, rows) => () => {
    const [count] = table.shape, width = table.data.length / count;
    const [o, a] = [out.data, table.data];
    rows.data.forEach((row, n) => {
      const from = ((row + count) % count) * width; // -1 is the last, as in numpy
      for (let i = 0; i < width; i++) o[n * width + i] = a[from + i];
    });
  },
  concatenate: (out, ...parts) => () =>
    parts.reduce((at, { data }) => (out.data.set(data, at), at + data.length), 0),
  reshape: (out, x) => () => out.data.set(x.data),
  ...Object.fromEntries(
    ["add", "subtract", "multiply", "divide", "maximum", "tanh", "exp", "less", "where"]
      .map((name) => [name, elementwise(name)]),
  ),
  softmax: rowwise(softmax),
  layer_norm: rowwise(layerNorm),
  transpose,
  matmul,
};

class Network {
  constructor(nodes, arrays) {
    const blank = (shape) => ({ shape, data: new Float32Array(sizeOf(shape)) });
    this.values = { ...arrays, token: blank([]), state: blank(arrays.initial_state.shape) };
    this.steps = [];
    for (const [operation, names, name, shape] of nodes) {
      const inputs = names.map((input) => this.values[input]);
      const out = (this.values[name] = blank(shape));
      const step = OPERATIONS[operation](out, ...inputs);
      out.constant = inputs.every((input) => input.constant);
      if (out.constant) step(); // once is enough, as for a transposed matrix
      else this.steps.push(step);
    }
  }

  start() {
    this.values.state.data.set(this.values.initial_state.data);
  }

  // Gives the logits of the token after this one.
  read(id) {
    const { token, state, next_state, logits } = this.values;
    token.data[0] = id;
    for (const step of this.steps) step();
    state.data.set(next_state.data);
    return logits.data;
  }
}

// The reverse of lmstudio/export/packing.py.
async function unpack(layout, digits) {
  const words = new DataView(new ArrayBuffer((digits.length / 5) * 4));
  for (let n = 0, word = 0; n < digits.length; n++) {
    const code = digits.charCodeAt(n);
    word = (n % 5 ? word * 85 : 0) + (code === 126 ? 60 : code) - 40;
    if (n % 5 === 4) words.setUint32(((n - 4) / 5) * 4, word, true);
  }
  const inflating = new DecompressionStream("deflate"), writer = inflating.writable.getWriter();
  writer.write(new Uint8Array(words.buffer, 0, layout.bytes));
  writer.close();
  const count = layout.arrays.reduce((sum, [, shape]) => sum + sizeOf(shape), 0);
  const planes = new Uint8Array(4 * count), reader = inflating.readable.getReader();
  for (let at = 0, part; (part = (await reader.read()).value); at += part.length) planes.set(part, at);
  const bits = new Int32Array(count), all = new Float32Array(bits.buffer), arrays = {};
  for (let plane = 0; plane < 4; plane++)
    for (let n = 0; n < count; n++) bits[n] |= planes[plane * count + n] << (8 * plane);
  let at = 0;
  for (const [name, shape, step] of layout.arrays) {
    const stop = at + sizeOf(shape);
    if (step) for (let n = at; n < stop; n++) all[n] = ((bits[n] >>> 1) ^ -(bits[n] & 1)) * step;
    arrays[name] = { shape, data: all.subarray(at, (at = stop)), constant: true };
  }
  for (const name of layout.tables) {
    const { shape: [rows, width], data } = arrays[name];
    for (let n = 0; n < rows * width; n++) data[n] *= Math.max(Math.floor(n / width / layout.common), 1);
  }
  return arrays;
}
