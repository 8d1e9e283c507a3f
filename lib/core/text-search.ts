/** Text as a search compares it: without case or accents, so that "muller" finds "Müller". */
export function folded(text: string): string {
  return text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
}
