const inCore = (check) => (file, cut, put) => ({ file: `lib/core/${file}.ts`, cut, put, check });
const [misreported, honest, queue] = ['misreported', 'honest', 'queue'].map(inCore);

/** What keeps a misreported job's bill right, or lower and flagged, and makes its cure work. */
export const AGAINST_MISREPORTS = {
  'the hold on overlapping reports': misreported(
    'doubts/holds',
    'overlappingReports(log, extent, paying)',
    'undefined',
  ),
  'the hold on idle time': misreported('doubts/holds', 'idleTime(log, paying)', 'undefined'),
  'the hold on running totals': misreported('doubts/holds', 'runningTotals(paying)', 'undefined'),
  'the hold on a cycle of attempts': misreported('doubts/holds', 'cycleOfAttempts(log)', 'undefined'),
  "the hold on more time than the job's age": misreported('doubts/holds', 'tooLong ? [tooLong] : []', '[]'),
  'the hold on steps before their start': misreported('doubts/holds', '...stepsBeforeTheStart(log, prices),', ''),
  'the hold on a shared id': misreported('events/revisions', 'open.length === 0', 'true'),
  'the flag on work left out': misreported('doubts/warnings', 'workLeftOut(log, prices, unexplained),', ''),
  'the flag on a start from nothing': misreported('doubts/warnings', 'startFromNothing(log),', ''),
  'the flag on a null checkpoint': misreported('doubts/warnings', 'nullCheckpoint(log),', ''),
  'the flag on a failure just before a cancellation': misreported(
    'doubts/warnings',
    'failureBeforeCancellation(log),',
    '',
  ),
  'the flag on short steps': misreported('doubts/warnings', 'shortSteps(log, prices, paid),', ''),
  'the flag on an event dated ahead': queue('doubts/warnings', 'datedAhead(log),', ''),
  "the cap of arrival on a charge's date": queue(
    'settlement/charging',
    'Math.min(date, terms.notAfter ?? Infinity)',
    'Math.max(date, event?.time ?? 0)',
  ),
  'the test that concurrent steps end one after another': misreported(
    'lineage/run-usage',
    '!profile.hasBunchedSteps',
    'true',
  ),
  'the correction of a time by a revision': misreported('events/revisions', 'return bringsItsTime ?', 'return false ?'),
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
  'the allowance for a slow stop': honest('doubts/work-left-out', '!isSlowStop(log, own)', 'true'),
  'the allowance for a curriculum': honest('doubts/running-totals', '&& outgrowsClock', ''),
  'the billing of concurrent steps by the clock': misreported('lineage/run-usage', 'beganInTime &&', 'false &&'),
};
