import { extractText } from 'unpdf';

/** A PDF's text as PDF.js reads it. */
export async function textOf(bytes) {
  return (await extractText(new Uint8Array(bytes).slice())).text.join('\n');
}
