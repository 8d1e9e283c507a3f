/* A4 pages that are filled from the top with rows of cells. */
import { buffer } from 'node:stream/consumers';
import PDFDocument from 'pdfkit';
import { type Style, typesetter } from './typesetter.ts';

/** Paragraphs, one under another. */
export type Cell = [text: string, style: Style][];

interface Column {
  /** Its share of the page's width. */
  share: number;
  side?: 'left' | 'right';
}

export interface Sheet {
  /** Goes to a new page first if it does not fit, and on over as many as it needs. */
  row(columns: readonly Column[], cells: readonly Cell[]): void;
  /** Rows under a heading, which is repeated on each page. */
  table(title: string, columns: readonly (Column & { name: string })[], rows: Iterable<Cell[]>): void;
  rule(): void;
  gap(): void;
  finish(footer: string): Promise<Buffer>;
}

export const BODY: Style = { size: 9 };
export const STRONG: Style = { size: 9, isBold: true };
export const HEADING: Style = { size: 11, isBold: true };
export const FAINT: Style = { size: 8, colour: '#555555' };
/** One column that is as wide as the page. */
export const WHOLE: readonly Column[] = [{ share: 1 }];

const [LEFT, WIDTH, TOP, BOTTOM] = [50, 495, 50, 780];
const GUTTER = 10;
const LINE_HEIGHT = 1.4;
const ROW_GAP = 3;
/** A table does not begin with less room than this. */
const LEAST_TABLE_HEIGHT = 90;

export function openSheet(info: PDFKit.DocumentInfo): Sheet {
  // With no font, PDFKit does not look for its own files, which a bundle lacks.
  const document = new PDFDocument({ size: 'A4', margin: 0, font: '', bufferPages: true, info });
  const { wrap, draw } = typesetter(document);
  let y = TOP;
  let repeatHeading: (() => void) | undefined;

  function needs(height: number): void {
    if (y + height <= BOTTOM) return;
    document.addPage();
    y = TOP;
    repeatHeading?.();
  }

  function row(columns: readonly Column[], cells: readonly Cell[]): void {
    let left = LEFT;
    const lines = columns.flatMap(({ share, side = 'left' }, index) => {
      const [x, width] = [side === 'left' ? left : left + share * WIDTH, share * WIDTH - GUTTER];
      left += share * WIDTH;
      let bottom = 0;
      return (cells[index] ?? []).flatMap(([text, style]) =>
        wrap(text, width, style).map((line) => {
          bottom += style.size * LINE_HEIGHT;
          return { line, x, bottom, style, side };
        }),
      );
    });
    lines.sort((a, b) => a.bottom - b.bottom);
    needs(Math.min(lines.at(-1)?.bottom ?? 0, (BOTTOM - TOP) / 2));
    let drawn = 0;
    for (const { line, x, bottom, style, side } of lines) {
      needs(bottom - drawn);
      y += bottom - drawn;
      drawn = bottom;
      draw(line, x, y - style.size * 0.35, style, side);
    }
    y += ROW_GAP;
  }

  function rule(): void {
    document
      .moveTo(LEFT, y)
      .lineTo(LEFT + WIDTH, y)
      .lineWidth(0.5)
      .stroke('#aaaaaa');
    y += ROW_GAP;
  }

  return {
    row,
    rule,
    gap() {
      y += 16;
    },
    table(title, columns, rows) {
      needs(LEAST_TABLE_HEIGHT);
      row(WHOLE, [[[title, HEADING]]]);
      repeatHeading = () => {
        row(
          columns,
          columns.map(({ name }) => [[name, FAINT]]),
        );
        rule();
      };
      repeatHeading();
      for (const cells of rows) row(columns, cells);
      repeatHeading = undefined;
    },
    finish(footer) {
      const { count } = document.bufferedPageRange();
      for (let page = 0; page < count; page++) {
        document.switchToPage(page);
        draw(wrap(footer, WIDTH - 90, FAINT)[0] ?? '', LEFT, BOTTOM + 28, FAINT);
        draw(`Page ${page + 1} of ${count}`, LEFT + WIDTH, BOTTOM + 28, FAINT, 'right');
      }
      document.end();
      return buffer(document);
    },
  };
}
