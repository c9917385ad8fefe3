// A person's verdicts: those of earlier rounds, those made in this browser, and the file of both.

const STORAGE_VERSION = 1;
const MOST_UNDOS = 500;

class Ledger {
  constructor(data) {
    this.data = data;
    this.storageKey = `tagsift-review-${STORAGE_VERSION}:${data.key}`;
    this.earlier = new Map(
      (data.earlier ?? []).map(([row, id, tag, verdict, kind]) => [
        Ledger.key(row, tag),
        { row, id, tag, verdict, kind },
      ]),
    );
    this.earlierCounts = { keep: 0, drop: 0 };
    for (const { verdict } of this.earlier.values()) this.earlierCounts[verdict] += 1;
    this.made = {};
    this.history = [];
    this.stored = true;
    this.unsaved = false;
    this.load();
  }

  static key(row, tag) {
    return `${row}:${tag}`;
  }

  // A verdict in this browser gives way to a different one that reached the audit after it.
  get(key) {
    const made = this.made[key];
    const earlier = this.earlier.get(key);
    return made && (!earlier || made.replaces === earlier.verdict) ? made : earlier;
  }

  all() {
    const keys = new Set([...this.earlier.keys(), ...Object.keys(this.made)]);
    return [...keys].map((key) => this.get(key)).sort((a, b) => a.row - b.row || a.tag - b.tag);
  }

  // Called at every key, so it does not walk the earlier verdicts, which may be very many.
  counts() {
    const counts = { ...this.earlierCounts };
    for (const key of Object.keys(this.made)) {
      if (this.earlier.has(key)) counts[this.earlier.get(key).verdict] -= 1;
      counts[this.get(key).verdict] += 1;
    }
    return counts;
  }

  record(line) {
    this.load();
    const key = Ledger.key(line.row, line.tag);
    this.history = [...this.history, [key, this.made[key] ?? null]].slice(-MOST_UNDOS);
    this.made[key] = { ...line, replaces: this.earlier.get(key)?.verdict };
    this.store();
  }

  // Verdicts that this audit already obeys can be changed, but not taken back.
  canUndo() {
    const key = this.history.at(-1)?.[0];
    return key !== undefined && this.get(key) === this.made[key];
  }

  // Returns the key of the verdict that was taken back.
  undo() {
    this.load();
    if (!this.canUndo()) return undefined;
    const [key, before] = this.history.pop();
    if (before) this.made[key] = before;
    else delete this.made[key];
    this.store();
    return key;
  }

  // Read before every change, because the page may be open in another tab.
  load() {
    if (!this.stored) return;
    try {
      const state = JSON.parse(localStorage.getItem(this.storageKey));
      if (state?.made && state.history) ({ made: this.made, history: this.history } = state);
    } catch {
      this.stored = false;
    }
  }

  store() {
    this.unsaved = true;
    try {
      const state = { made: this.made, history: this.history };
      localStorage.setItem(this.storageKey, JSON.stringify(state));
    } catch {
      this.stored = false;
    }
  }

  toCsv() {
    const lines = this.all().map(({ row, id, tag, verdict, kind }) =>
      [row, textCell(id), textCell(this.data.tags[tag]), verdict, kind, this.data.format].join(),
    );
    const text = ["row,id,tag,verdict,kind,format", ...lines, ""].join("\n");
    // Without a byte-order mark, Excel reads UTF-8 as the local code page.
    return /[^\0-\x7f]/.test(text) ? `\ufeff${text}` : text;
  }
}

// The same guard against formulas as tagsift._spreadsheets.guard.
function textCell(text) {
  const guarded = /^'*(?:[\t\r]|\s*[=+\-@])/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]|^\s|\s$/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
