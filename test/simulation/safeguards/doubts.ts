const inCore = (check) => (file, cut, put) => ({ file: `lib/core/${file}.ts`, cut, put, check });
const [misreported, honest, queue, workers] = ['misreported', 'honest', 'queue', 'workers'].map(inCore);
const withheld = (rule) => misreported('doubts/withheld', `  ${rule},\n`, '');
const flag = (call, check = misreported) => check('settlement/open-doubts', `    ...${call},\n`, '');

/** What keeps a misreported job's bill right, or lower and flagged, and makes its cure work. */
export const AGAINST_MISREPORTS = {
  "the bound of an attempt's clock": withheld('beyondTheClock'),
  'the hold on an overlong unfinished step': withheld('overlongUnfinishedStep'),
  "the hold on more time than the job's age": withheld('longerThanTheJob'),
  'the hold on running totals': withheld('runningTotals'),
  'the hold on steps before their start': withheld('stepsBeforeTheStart'),
  'the hold on a cycle of attempts': withheld('cycleOfAttempts'),
  'the hold on a shared id': misreported('events/revisions', 'open.length === 0', 'true'),
  'the flag on work left out': flag('leftOut'),
  'the flag on a start from nothing': flag('startFromNothing(bill, rest)'),
  'the flag on a null checkpoint': flag('nullCheckpoint(bill, rest)'),
  'the flag on a failure just before a cancellation': flag('failureBeforeCancellation(bill, rest)'),
  'the flag on short steps': flag('shortSteps(bill)'),
  'the flag on an event dated ahead': flag('datedAhead(bill, priceOf(billable.usage, prices))', queue),
  "the cap of arrival on a charge's date": queue(
    'settlement/line-charges',
    'Math.min(Math.max(datedAt, earliest), terms.notAfter ?? Infinity)',
    'Math.max(datedAt, billable.event?.time ?? 0)',
  ),
  'the correction of a time by a revision': misreported('events/revisions', 'bringsItsTime && !next.byJobKey', 'false'),
};

/** What keeps a worker from lowering its own bill. */
export const AGAINST_WORKERS = {
  "the charge that stands against a job's key": workers(
    'settlement/off-path',
    'unconfirmed.length + validations.length === 0',
    'true',
  ),
  "the line that a worker's doubt does not lower": workers(
    'settlement/standing-lines',
    '!hasJobKeyReports(log)',
    'true',
  ),
  "the time that a worker's repeat does not change": {
    file: 'lib/jobs/store/events.ts',
    cut: 'second.byJobKey ? undefined : earliest',
    put: 'earliest',
    check: 'workers',
  },
};

/** What keeps an awkward but honest job exact, and off the attention list. */
export const AGAINST_FALSE_ALARMS = {
  'the order of attempts by where they start': honest(
    'lineage/attempt-order',
    '[started?.from, failed?.checkpoint]',
    '[]',
  ),
  'the order of attempts by where the job ends': honest('lineage/attempt-order', '!final || !position', 'true'),
  'the trust in `reached` after a resume': honest('lineage/head', 'return trainedOn ?', 'return false ?'),
  'the allowance for a fast clock': honest('lineage/fast-clocks', 'isFast && fitsInTheJob', 'false'),
  'the allowance for a slow stop': honest('doubts/work-left-out', '!isSlowStop(log, own, extent)', 'true'),
  'the allowance for a curriculum': honest('doubts/running-totals', '&& outgrowsClock', ''),
  'the billing of overlapping steps by the clock': honest(
    'lineage/run-usage',
    'if (attempt.started?.overlapping) usage',
    'if (false) usage',
  ),
};
