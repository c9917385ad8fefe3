// A person's verdicts: those that the audit applied, those made in this browser, and their file.
//
// The browser keeps a verdict under its row's key and its tag's name, which stay the same when the
// data gains, loses or reorders rows.

const STORAGE_KEY = "tagsift-review-2";
const MOST_UNDOS = 500;

class Ledger {
  constructor(data) {
    this.data = data;
    this.tagIndex = new Map(data.tags.map((name, tag) => [name, tag]));
    this.rowKeys = new Map(Object.entries(data.numbers).map(([key, number]) => [number, key]));
    this.applied = new Map(
      (data.earlier ?? []).map(([row, id, tag, verdict, kind, format]) => [
        Ledger.cell(row, tag),
        { row, id, tag, verdict, kind, format, state: "applied" },
      ]),
    );
    this.memory = { entries: {}, history: [] };
    this.canStore = true;
    this.load();
    this.adoptFirstVersion();
  }

  static cell(row, tag) {
    return `${row}:${tag}`;
  }

  // Its `state` is "unsaved", "saved" in a downloaded file, or "applied" by the audit.
  get(cell) {
    return this.made.get(cell) ?? this.applied.get(cell);
  }

  all() {
    return [...new Map([...this.applied, ...this.made]).values()];
  }

  onRow(number) {
    return this.all().filter(({ row }) => row === number);
  }

  counts() {
    const counts = { keep: 0, drop: 0, unsaved: 0, saved: 0, applied: 0 };
    for (const { verdict, state } of this.all()) [counts[verdict]++, counts[state]++];
    return counts;
  }

  record(line) {
    this.load();
    this.enter(line);
    this.store();
  }

  // Verdicts that this audit has applied can be changed, but not taken back.
  lastStep() {
    const { history } = this.memory;
    return history.findLastIndex(([name]) => this.cells.has(name));
  }

  // Returns the cell of the verdict that was taken back.
  undo() {
    this.load();
    const step = this.lastStep();
    if (step < 0) return undefined;
    const [[name, before]] = this.memory.history.splice(step, 1);
    const cell = this.cells.get(name);
    if (before) this.memory.entries[name] = { ...before, saved: false };
    else delete this.memory.entries[name];
    this.store();
    return cell;
  }

  // Returns the text of the verdicts file.
  save() {
    this.load();
    for (const name of this.cells.keys()) this.memory.entries[name].saved = true;
    this.store();
    const lines = this.all()
      .sort((a, b) => a.row - b.row || a.tag - b.tag)
      .map(({ row, id, tag, verdict, kind, format, replaces }) => {
        const names = [textCell(id), textCell(this.data.tags[tag])];
        return [row, ...names, verdict, kind, format ?? this.data.format, replaces].join();
      });
    const text = ["row,id,tag,verdict,kind,format,replaces", ...lines, ""].join("\n");
    // Without a byte-order mark, Excel reads UTF-8 as the local code page.
    return /[^\0-\x7f]/.test(text) ? `\ufeff${text}` : text;
  }

  enter({ row, id, tag, verdict, kind }) {
    const { entries, history } = this.memory;
    const [key, { tags, key: audit, file }] = [this.rowKeys.get(row), this.data];
    const name = `${key ?? `${audit}-${row}`}:${tags[tag]}`;
    const replaces = this.applied.get(Ledger.cell(row, tag))?.verdict;
    this.memory.history = [...history, [name, entries[name] ?? null]].slice(-MOST_UNDOS);
    entries[name] = { key, row, id, tag: tags[tag], verdict, kind, replaces, audit, file };
  }

  // Read before every change, because a report may be open in another tab.
  load() {
    try {
      if (this.canStore) this.memory = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? this.memory;
    } catch {
      this.canStore = false;
    }
    this.place();
  }

  store() {
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(this.memory));
    } catch {
      this.canStore = false;
    }
    this.place();
  }

  // Find the browser's verdicts among this audit's rows and tags.
  place() {
    [this.made, this.cells, this.nUnplaced] = [new Map(), new Map(), 0];
    for (const [name, entry] of Object.entries(this.memory.entries)) {
      const row = entry.audit === this.data.key ? entry.row : this.data.numbers[entry.key];
      const tag = this.tagIndex.get(entry.tag);
      if (row === undefined || tag === undefined) {
        this.nUnplaced += entry.file === this.data.file && !entry.saved;
        continue;
      }
      const cell = Ledger.cell(row, tag);
      const { verdict: applied, format } = this.applied.get(cell) ?? {};
      // The audit has since had a verdict on this tag: this very one, or a later word.
      if (applied && applied !== entry.replaces) continue;
      // An id that is a number may have been counted afresh, and the row's number is enough.
      const id = row !== entry.row && /^\d+$/.test(entry.id) ? "" : entry.id;
      this.made.set(cell, { ...entry, row, id, tag, format, state: entry.saved ? "saved" : "unsaved" });
      this.cells.set(name, cell);
    }
  }

  // Version 1 kept verdicts by row number, under the audit's fingerprint.
  adoptFirstVersion() {
    const name = `tagsift-review-1:${this.data.key}`;
    const first = this.canStore && JSON.parse(localStorage.getItem(name));
    if (!first) return;
    for (const line of Object.values(first.made)) {
      if (this.get(Ledger.cell(line.row, line.tag))?.verdict === line.replaces) this.enter(line);
    }
    this.store();
    if (this.canStore) localStorage.removeItem(name);
  }
}

// The same guard against formulas as tagsift._spreadsheets.guard.
function textCell(text) {
  const guarded = /^'*(?:[\t\r]|\s*[=+\-@])/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]|^\s|\s$/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
