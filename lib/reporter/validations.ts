import { MAX_METERS } from '../core/events/work-fields.ts';
import { addUpWithoutLoss } from './grader-sums.ts';
import type { Warn } from './warnings.ts';
import { added, type Spent } from './work.ts';

const LAST_REVISION = 100;
/** Leaves room for a number in a name of 256 characters. */
const LONGEST_STEM = 240;

type Report = Spent & { name: string | undefined; revision: number };

/** The validations that an attempt has reported at its latest steps. A step has one report for each name. */
export class Validations {
  readonly #warn: Warn;
  readonly #byStep = new Map<number, Map<string | undefined, Report>>();

  constructor(warn: Warn) {
    this.#warn = warn;
  }

  /**
   * The report to send. A repeat of a name revises that name's report to hold both. A job's key may only revise upwards,
   * so a repeat that the report has no room for gets a numbered name of its own, such as "eval (2)".
   */
  reportOf(step: number, givenName: string | undefined, spent: Spent): Report {
    const reports = this.#byStep.get(step) ?? new Map<string | undefined, Report>();
    this.#byStep.set(step, reports);
    let name = givenName;
    for (let number = 2; !hasRoom(reports.get(name), spent); number++)
      name = `${[...(givenName ?? 'validation')].slice(0, LONGEST_STEM).join('')} (${number})`;
    const earlier = reports.get(name);
    const report = { ...added(earlier, spent, this.#warn), name, revision: earlier ? earlier.revision + 1 : 0 };
    reports.set(name, report);
    return report;
  }

  forgetBefore(step: number): void {
    for (const earlier of this.#byStep.keys()) if (earlier < step) this.#byStep.delete(earlier);
  }
}

function hasRoom(report: Report | undefined, more: Spent): boolean {
  if (!report) return true;
  const meters = (report.usage?.length ?? 0) + (more.usage?.length ?? 0);
  return (
    report.revision < LAST_REVISION && meters <= MAX_METERS && addUpWithoutLoss([...report.graders, ...more.graders])
  );
}
