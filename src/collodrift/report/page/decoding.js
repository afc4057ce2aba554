// The inverses of the functions of encoding.py.

export function decodeIntegers(text) {
  const bytes = atob(text);
  const values = new Uint32Array(bytes.length);
  let length = 0;
  let shift = 0;
  for (let offset = 0; offset < bytes.length; offset++) {
    const byte = bytes.charCodeAt(offset);
    values[length] |= (byte & 0x7f) << shift;
    shift += 7;
    if (byte < 0x80) {
      length++;
      shift = 0;
    }
  }
  return values.subarray(0, length);
}

export function decodeDeltas(text) {
  const values = decodeIntegers(text);
  let value = 0;
  for (let index = 0; index < values.length; index++) {
    value += (values[index] >>> 1) ^ -(values[index] & 1);
    values[index] = value;
  }
  return values;
}

/** Return a matrix in compressed sparse row format, with the sum of each row. */
export function decodeMatrix(encoded) {
  const lengths = decodeIntegers(encoded.lengths);
  const counts = decodeIntegers(encoded.counts);
  const starts = new Uint32Array(lengths.length + 1);
  const sums = new Uint32Array(lengths.length);
  for (let row = 0; row < lengths.length; row++) {
    starts[row + 1] = starts[row] + lengths[row];
    for (let cell = starts[row]; cell < starts[row + 1]; cell++) sums[row] += counts[cell];
  }
  return { starts, columns: decodeIntegers(encoded.columns), counts, sums };
}

/** Add one row of a sparse matrix to the dense array `totals`, and return that. */
export function addRow(totals, matrix, row) {
  for (let cell = matrix.starts[row]; cell < matrix.starts[row + 1]; cell++) {
    totals[matrix.columns[cell]] += matrix.counts[cell];
  }
  return totals;
}

/** Return an object for each row of a frame. An absent frame has no rows. */
export function decodeRows(frame = {}) {
  const columns = Object.entries(frame).map(([name, column]) => [
    name,
    column.codes?.map((code) => column.levels[code] ?? null) ?? column,
  ]);
  // The copies of one template share a hidden class, which makes them several times as fast to fill.
  const template = Object.fromEntries(columns.map(([name]) => [name, null]));
  const rows = (columns[0]?.[1] ?? []).map(() => ({ ...template }));
  for (const [name, values] of columns) {
    for (let index = 0; index < rows.length; index++) rows[index][name] = values[index];
  }
  return rows;
}
