/** A long list, of which only the page that is asked for gets written out. */
export interface Listed<Entry, Shown> {
  entries: Iterable<Entry> | AsyncIterable<Entry>;
  /** Its `id`, unless given. */
  idOf?(entry: Entry): string;
  /** An entry that a filter leaves out is still a good cursor: it may have passed when it was handed out. */
  isShown?(entry: Entry): boolean;
  show(entry: Entry): Shown;
}
