/*
 * An honest training platform that crashes, restarts from older checkpoints, leaves zombie workers, pauses and is
 * cancelled. It counts the work in each model as it trains it, and knows nothing of paths, heads or the billing code.
 */
import { clockMsOf, onceEach } from './platform/clock.ts';
import { countOf, msOf } from './platform/count.ts';
import { GPU_TYPES, LIST } from './platform/tariffs.ts';
import { PLAIN } from './platform/traits.ts';
import { workloadOf } from './platform/workload.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const BASE = { parent: null, step: 0, work: [] };

function positionOf(model) {
  return model === BASE ? null : { attempt: model.attempt, step: model.step };
}

function workIn(model) {
  const work = [];
  for (let each = model; each; each = each.parent) work.push(...each.work);
  return work;
}

/**
 * One job's `events` in the order in which they happened, those of them whose work was `kept`, and the `truth`: what
 * the platform itself says that the job comes to. A worker trains up to `burst` steps between one upset and the next.
 */
export function simulateJob(
  random,
  { jobId, projectId = 'proj-1', startMs = Date.UTC(2026, 0, 5), burst = 5, spendLimit, traits = PLAIN, tariff = LIST },
) {
  const events = [];
  /** When each event was sent. */
  const sentAt = [];
  /** By the number of events so far, just after a step: the model, and how much work had been abandoned. */
  const afterSteps = new Map();
  /** Each step and validation, with the worker that did it. */
  const workerOf = new Map();
  /** When each of them really ended. */
  const endOf = new Map();
  /** Work that the customer dropped, and work that is free under any tariff. */
  const abandoned = new Set();
  const alwaysFree = new Set();
  const checkpoints = [];
  const pausedModels = [];
  const someWork = workloadOf(random, traits.pace, tariff);
  const numbersByClock = random.chance(traits.hasSkewedClocks ? 0.7 : 0.3);
  /** The true time, which the orchestrator's clock shows. */
  let now = startMs;
  let state = 'new';
  let worker = { attempt: 0 };
  let model = BASE;
  let saved = BASE;
  let zombie = null;
  let beforeTraining = [];
  let unfinished = [];
  /** Since the last start, work was dropped with no failure to say by whom. */
  let hasStrayWork = false;
  let crashedAt = -Infinity;
  let pausedAt = 0;
  /** By the workers' own clocks. */
  let latestStart = 0;
  let hasStartedOver = false;
  /** Work was dropped since the last start, and no reader of the reports could tell that this was honest. */
  let hasDroppedUnexplained = false;
  /** Every worker so far has stopped at a checkpoint of its own, from which the next went on. */
  let isOneLine = true;

  function emit(type, fields = {}, time = now) {
    events.push({ type, job_id: jobId, time: time / 1000, ...fields });
    sentAt.push(now);
    return events.at(-1);
  }
  const wait = (mostMs = 2 * MINUTE_MS) => (now += random.int(1, mostMs));
  const waitLong = () => wait(traits.hasLongWaits && random.chance(0.5) ? 4 * HOUR_MS : undefined);

  /** An asynchronous trainer began the work while earlier work was under way, or else idled a little before it. */
  function takeTimeFor(work) {
    now += work.duration_ms;
    if (!traits.overlaps) return work;
    const reach = random.pick([0.7, 1, 1, 2, 2, 3, 8]) * work.duration_ms;
    return { ...work, duration_ms: Math.min(Math.ceil(reach), now - worker.startedAt) };
  }

  function report(type, step) {
    const work = takeTimeFor(someWork(step));
    const send = (fields) => emit(type, { attempt: worker.attempt, step, ...fields }, now + worker.skewMs);
    const isCorrected = traits.corrects && random.chance(0.03);
    if (isCorrected) send({ duration_ms: Math.floor(work.duration_ms / 2) });
    return record(worker, send({ ...work, ...(isCorrected && { revision: 1 }) }));
  }

  function record(doneBy, work, endedAt = now) {
    endOf.set(work, endedAt);
    workerOf.set(work, doneBy);
    if (doneBy.hasFailed) alwaysFree.add(work);
    return work;
  }

  /** Leaves the model for another. Gives the field that says whose doing it was. */
  function goBackTo(other, mayBeCustomers = true) {
    const isCustomers = traits.customerDropsWork && mayBeCustomers && random.chance(0.5);
    const staying = new Set(isCustomers ? workIn(other) : []);
    if (isCustomers) for (const work of workIn(model)) if (!staying.has(work)) abandoned.add(work);
    model = other;
    return isCustomers ? { caused_by: 'customer' } : {};
  }

  function start() {
    waitLong();
    const stoppedAt = saved;
    // The newest checkpoint may turn out bad: then an older one is used, or none.
    const older = random.chance(0.75) ? saved : random.pick([BASE, ...checkpoints, ...checkpoints]);
    const cause = goBackTo(older, !hasStrayWork);
    hasStrayWork = false;
    saved = model;
    hasStartedOver ||= model === BASE && checkpoints.length > 0;
    isOneLine &&= model === stoppedAt && (state === 'new' || model.attempt === worker.attempt);
    const skewMs = traits.hasSkewedClocks ? random.pick([0, 90_000, random.int(-9 * HOUR_MS, 9 * HOUR_MS)]) : 0;
    const attempt = numbersByClock ? now + skewMs : worker.attempt + 1;
    // A start explains dropped work only if it can be seen to come later.
    hasDroppedUnexplained &&= numbersByClock && attempt < latestStart;
    latestStart = Math.max(latestStart, now + skewMs);
    worker = {
      attempt,
      skewMs,
      startedAt: now,
      pauses: [],
      gpus: random.pick([1, 8, 64]),
      gpu: random.pick(GPU_TYPES),
    };
    const hardware = tariff.perGpuHour && { gpus: worker.gpus, dimensions: { gpu: worker.gpu } };
    const manner = traits.overlaps && { overlapping: true };
    worker.saidItStarted = attempt > 1 || hardware || manner || random.chance(0.8);
    if (worker.saidItStarted)
      emit('attempt.started', { attempt, from: positionOf(model), ...hardware, ...manner, ...cause }, now + skewMs);
    else train();
    state = 'training';
    beforeTraining = [];
    if (model.attempt !== attempt && random.chance(0.3)) {
      const validation = report('validation.completed', model.step);
      if (model === BASE) beforeTraining = [validation];
    }
  }

  function train() {
    const toValidate = [];
    const validate = (each) => each.work.push(report('validation.completed', each.step));
    for (let steps = random.int(1, burst); steps > 0; steps--) {
      const step = model.step + 1;
      const work = [...beforeTraining.splice(0), report('step.completed', step)];
      model = { parent: model, attempt: worker.attempt, step, work, endedAt: now };
      afterSteps.set(events.length, { model, dropped: abandoned.size });
      if (random.chance(0.15)) toValidate.push(model);
      if (!traits.isAsynchronous || random.chance(0.4)) toValidate.splice(0).forEach(validate);
      if (random.chance(1.5 / burst)) save();
      if (zombie) hearFromZombie();
    }
    toValidate.forEach(validate);
  }

  /** A worker that was given up for dead, and trains on beside the one that replaced it. */
  function hearFromZombie() {
    const work = someWork(zombie.step + 1);
    if (zombie.at + work.duration_ms > now) return;
    zombie.at += work.duration_ms;
    const { attempt, at, skewMs } = zombie;
    record(zombie, emit('step.completed', { attempt, step: ++zombie.step, ...work }, at + skewMs), at);
    if (random.chance(0.1)) zombie = null;
  }

  /** The worker has not heard yet that it should stop. Gives the last step that it reports. */
  function linger(step) {
    const until = now + random.int(0, 10 * MINUTE_MS);
    do report('step.completed', ++step);
    while (traits.isSlowToStop && now < until);
    return step;
  }

  function save() {
    if (model === saved) return;
    saved = model;
    checkpoints.push(model);
    emit('checkpoint.saved', positionOf(model), now + worker.skewMs);
  }

  /** On a fast clock, the work that a failure drops seems to come after it, unless so does what must have come before. */
  function seemsToTrainOn(knownEarlier = -Infinity) {
    const before = Math.max(knownEarlier, saved.attempt === worker.attempt ? saved.endedAt : -Infinity);
    return worker.skewMs > 10 * MINUTE_MS && before + worker.skewMs <= now + 10 * MINUTE_MS;
  }

  function crash() {
    wait();
    hasDroppedUnexplained ||= seemsToTrainOn(worker.startedAt);
    // Where clocks disagree, nothing but the failure can say which of two attempts came first.
    const isReported = traits.hasSkewedClocks || random.chance(0.85);
    const reachedStep = model.step;
    if (isReported) {
      emit('attempt.failed', { attempt: worker.attempt, checkpoint: positionOf(saved), ...goBackTo(saved) });
      worker.hasFailed = true;
      crashedAt = now;
    } else hasStrayWork = true;
    const step = traits.isSlowToStop ? linger(reachedStep) : reachedStep;
    zombie = random.chance(0.4) ? { ...worker, step, at: now } : null;
    if (!isReported) return start();
    state = 'crashed';
  }

  function pause() {
    const losesNothing = state === 'training' && random.chance(0.8);
    const lingers = state === 'training' && traits.isSlowToStop && random.chance(0.7);
    if (losesNothing) save();
    wait();
    emit('job.paused', { checkpoint: positionOf(saved) });
    pausedAt = now;
    if (lingers) linger(model.step);
    hasDroppedUnexplained ||= model !== saved;
    isOneLine &&= model === saved && !lingers;
    hasStrayWork ||= lingers || model !== saved;
    model = saved;
    pausedModels.push(saved);
    state = losesNothing && !lingers ? 'paused in place' : 'paused';
  }

  function resume() {
    waitLong();
    emit('job.resumed');
    if (state === 'paused in place' && random.chance(0.3)) {
      state = 'training';
      worker.pauses.push({ began: pausedAt, ended: now });
      train();
    } else state = 'resumed';
  }

  function cancel() {
    const isTraining = state === 'training';
    // Only the worker's own clock could say how much of an unfinished step overlaps the steps before it.
    const mayBeCutShort = !(traits.overlaps && worker.skewMs);
    const drawn = mayBeCutShort && random.chance(0.6) ? someWork(model.step + 1) : undefined;
    const cutShort = drawn && isTraining ? takeTimeFor(drawn) : drawn;
    if (!isTraining) now += drawn?.duration_ms ?? 0;
    if (cutShort && isTraining) unfinished = [{ report: cutShort, worker, endedAt: now }];
    hasDroppedUnexplained ||= now - crashedAt <= MINUTE_MS;
    // On a clock that is a little fast, a last validation could not be told from one that came too late.
    if (model.work.length > 1 && worker.skewMs > 0 && worker.skewMs < HOUR_MS) now += worker.skewMs;
    // Where clocks disagree, nothing but `reached` can say which steps came before the cancellation.
    const hasOwnStep = model.attempt === worker.attempt;
    const saysWhere = traits.hasSkewedClocks
      ? state !== 'new' && (isTraining || !isOneLine || !hasOwnStep)
      : isTraining && hasOwnStep && random.chance(0.5);
    const sendsUnfinished = isTraining || (state !== 'new' && !traits.hasSkewedClocks);
    // Where clocks disagree, nothing but its number can say which worker was training before its first step ended.
    const namesItself = isTraining && traits.hasSkewedClocks && { attempt: worker.attempt };
    const reached = saysWhere ? { attempt: worker.attempt, step: 0, ...positionOf(model), ...namesItself } : undefined;
    emit('job.cancelled', { reached, unfinished: sendsUnfinished ? cutShort : undefined });
    const reportedSoFar = events.length;
    if (isTraining && (traits.isSlowToStop || random.chance(0.3))) linger(model.step);
    // The step that was cut short is paid for once, as `unfinished`.
    for (const work of events.slice(reportedSoFar)) if (cutShort && work.step === model.step + 1) alwaysFree.add(work);
    return 'cancelled';
  }

  /** Gives the job's status. */
  function end() {
    wait();
    const mayGoOn = !traits.alwaysEnds && !traits.hasSkewedClocks;
    const how = random.pick(['succeeded', 'succeeded', 'failed', 'cancelled', 'cancelled', ...(mayGoOn ? [null] : [])]);
    if (how === 'cancelled') return cancel();
    if (!how) return { new: 'queued', resumed: 'queued', training: 'running', crashed: 'running' }[state] ?? 'paused';
    if (how === 'succeeded' && state === 'training') save();
    if (state === 'training' && model !== saved) hasDroppedUnexplained ||= seemsToTrainOn();
    // A worker that started on a fast clock seems to be a retry of the failed job.
    hasDroppedUnexplained ||= how !== 'succeeded' && latestStart > now;
    const status = saved === BASE ? 'failed' : how;
    emit(`job.${status}`, { checkpoint: positionOf(saved), ...goBackTo(saved, status === 'failed' && !hasStrayWork) });
    return status;
  }

  // Only the worker's own clock could say how much of a pause lies under work that was left in flight.
  const mayPause = !(traits.overlaps && traits.hasSkewedClocks);
  emit('job.created', { project_id: projectId, model: 'o4-mini', spend_limit: spendLimit });
  emit('phase.started', { phase: 'queued' });
  for (let moves = random.int(0, 12); moves > 0; moves--) {
    if (state === 'training') random.pick([train, train, train, crash, mayPause ? pause : train])();
    else if (state.startsWith('paused')) resume();
    else if (state === 'crashed' && mayPause && random.chance(0.2)) pause();
    else start();
  }
  const status = end();

  const kept = workIn(model);
  const isFinal = ['succeeded', 'failed', 'cancelled'].includes(status);
  const allWork = [...workerOf.keys()];
  const paid = tariff.billsLostWork
    ? allWork.filter((work) => !alwaysFree.has(work))
    : [...new Set([...kept, ...abandoned])];
  const doneOf = (reports) =>
    reports.map((report) => ({ report, worker: workerOf.get(report), endedAt: endOf.get(report) }));
  const timed = (done) => (traits.overlaps ? onceEach(done) : done);
  const costOf = (reports, more = []) => countOf(timed([...doneOf(reports), ...more]), tariff, projectId);
  const timeOf = (reports) => msOf(timed(doneOf(reports)).map(({ report }) => report));
  const count = costOf(paid, unfinished);
  const atPauses = pausedModels.map((each) => costOf(workIn(each)));
  const truth = {
    status,
    isFinal,
    ...count,
    computeCharged: (isFinal ? count : (atPauses.at(-1) ?? costOf([]))).compute,
    totalsAtPauses: atPauses.map(({ total }) => total),
    lostSeconds: Math.floor((timeOf(allWork) - timeOf(paid)) / 1000),
    longestSeconds: Math.max(
      0,
      ...[...allWork, ...unfinished.map(({ report }) => report)].map(({ duration_ms }) =>
        Math.ceil(duration_ms / 1000),
      ),
    ),
    /** The most time that the paid work's clocks have room for, however its durations are reported. */
    clockSeconds: Math.ceil(clockMsOf([...doneOf(paid), ...unfinished], now - startMs) / 1000),
    /** A misreport would look just the same, so billing asks on purpose. The bill must be exact all the same. */
    looksWrong: hasStartedOver || hasDroppedUnexplained,
  };

  /**
   * The price of the work that was dated before `ms`, and that was not lost when the first `sent` events had been sent.
   * Undefined unless those end with a step or with the job, since only then do the reports show all that is lost.
   */
  function totalBefore(ms, sent = events.length) {
    const then = afterSteps.get(sent);
    const hasEnded = isFinal && sent === events.length;
    if (!then && !hasEnded) return undefined;
    const paidThen =
      hasEnded || tariff.billsLostWork ? paid : [...workIn(then.model), ...[...abandoned].slice(0, then.dropped)];
    const isPaid = new Set(paidThen);
    const done = events.slice(0, sent).filter((event) => isPaid.has(event) && event.time * 1000 < ms);
    // A validation before training counts with its attempt's first step.
    const hasTrained = ({ attempt }) => done.some((work) => work.attempt === attempt && work.step > 0);
    return costOf(done.filter((work) => work.step > 0 || tariff.billsLostWork || hasTrained(work))).total;
  }

  /** What the model does not keep of the work that was reported up to a month's end. A validation before training may yet be kept. */
  function lostBy(month) {
    const undecided = status === 'running' && state === 'training' ? beforeTraining : [];
    const [isPaid, isKept] = [new Set(paid), new Set(kept)];
    const lost = allWork.filter(
      (work) =>
        !isKept.has(work) && !undecided.includes(work) && new Date(work.time * 1000).toISOString() < `${month}~`,
    );
    // Time that lost work shares with work that counts before it is not lost.
    function countBeyond(before, own) {
      const msByWorker = (reports) => Map.groupBy(timed(doneOf(reports)), ({ worker }) => worker);
      const [withOwn, without] = [msByWorker([...before, ...own]), msByWorker(before)];
      const msIn = (done = []) => msOf(done.map(({ report }) => report));
      const time = [...withOwn].map(([worker, done]) => ({
        worker,
        report: { duration_ms: msIn(done) - msIn(without.get(worker)) },
      }));
      const rest = doneOf(own).map(({ report, worker }) => ({ worker, report: { ...report, duration_ms: 0 } }));
      const seconds = Math.floor(msIn(time) / 1000);
      return { seconds, total: countOf([...time, ...rest], tariff, projectId).total };
    }
    return {
      free: countBeyond(
        paid,
        lost.filter((work) => !isPaid.has(work)),
      ),
      billed: countBeyond(
        kept,
        lost.filter((work) => isPaid.has(work)),
      ),
    };
  }
  return { jobId, projectId, tariff, events, sentAt, totalBefore, kept, paid, lostBy, startMs, endMs: now, truth };
}
