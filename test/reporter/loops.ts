/*
 * Training loops in the shape of three real ones, each hooked up to the reporter.
 * `run` is the trainer: it does the work, keeps the weights and may crash. `attempt` is the reporter.
 */

/** Hooks around the step alone. Logging, evaluation and saving follow `on_step_end`, and logging is every tenth step. */
async function trl(run, attempt) {
  let work = null;
  const onStepBegin = () => {
    work = attempt.beginStep();
  };
  const onStepEnd = () => work.end();
  const evaluate = () => attempt.validation(run.validate);

  if (run.validatesFirst) await evaluate();
  for (let globalStep = run.loadedStep; globalStep < run.lastStep; ) {
    run.idle();
    onStepBegin();
    run.train(work);
    globalStep++;
    onStepEnd();
    if (globalStep % 10 === 0) run.idle();
    if (globalStep % run.evalEvery === 0) await evaluate();
    if (globalStep % run.saveEvery === 0) await attempt.checkpoint(run.save);
    if (run.isAskedToPause()) break;
  }
}

/** Validates before training at every start. Its step timer closes before validation and saving. */
async function verl(run, attempt) {
  if (run.validatesFirst) await attempt.validation(run.validate);
  for (let globalSteps = run.loadedStep + 1; globalSteps <= run.lastStep; globalSteps++) {
    await attempt.step((step) => step.time('sampling', () => run.train(step)));
    const isLast = globalSteps === run.lastStep;
    if (isLast || globalSteps % run.evalEvery === 0) await attempt.validation(run.validate);
    if (isLast || globalSteps % run.saveEvery === 0) await attempt.checkpoint(run.save);
    run.idle();
    if (run.isAskedToPause()) break;
  }
}

/** Counts batches from 0, and evaluates at the top of an iteration, inside its timer, with one evaluator after another. */
async function tinker(run, attempt) {
  for (let batch = run.loadedStep; batch < run.lastStep; batch++) {
    await attempt.step(async (step) => {
      if (batch % run.evalEvery === 0) {
        for (const _evaluator of [1, 2]) await attempt.validation(run.validateWithinStep);
      }
      await attempt.phase('downloading', run.idle);
      run.train(step);
    });
    if ((batch + 1) % run.saveEvery === 0) await attempt.checkpoint(run.save);
    if (run.isAskedToPause()) break;
  }
}

export const LOOPS = { trl, verl, tinker };
