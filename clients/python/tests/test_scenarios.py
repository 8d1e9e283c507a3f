"""The scenarios that the Node reporter runs too. An event's time is compared only where the scenario gives one."""

import json

import pytest

from local_billing import ROOT

SCENARIOS = json.loads((ROOT / "test/fixtures/reporter-scenarios.json").read_text())


class Player:
    def __init__(self, rig):
        self.rig, self.open, self.saved = rig, [], None

    def play(self, call, *arguments):
        job = self.rig.job
        match call, *arguments:
            case "pass", ms:
                self.rig.ms += ms
            case "set_clock", ms:
                self.rig.wall_ahead_ms += ms
            case "times", count, *repeated:
                for each in repeated * count:
                    self.play(*each)
            case "from_rank", responses:
                step = job.start_attempt(start=None, rank=1).step()
                for response in responses:
                    step.add_usage(response)
                self.open[-1].add_graders(json.loads(json.dumps(step.take_graders())))
            case "start", {"from": start, **fields}:
                start = self.saved if start == "checkpoint" else start
                self.attempt = job.start_attempt(start=start, **{"rank": 0, **fields})
            case "step" | "validation", *name:
                self.open.append(getattr(self.attempt, call)(*name))
            case ["end" | "abandon"]:
                getattr(self.open.pop(), call)()
            case "usage", response, *options:
                self.open[-1].add_usage(response, **dict(*options))
            case "meter", *entry:
                self.open[-1].add_meter(*entry)
            case "time" | "phase", name, ms:
                with self.open[-1].time(name) if call == "time" else self.attempt.phase(name):
                    self.rig.ms += ms
            case "checkpoint", *name:
                with self.attempt.checkpoint(*name) as position:
                    self.saved = position
            case ["cancelled"]:
                job.cancelled(json.loads(json.dumps(self.attempt.stop())))
            case "attempt_failed", fields:
                job.attempt_failed(attempt=self.attempt.number, checkpoint=self.saved, **fields)
            case "created" | "resumed", fields:
                getattr(job, call)(**fields)
            case _, fields:
                getattr(job, call)(checkpoint=self.saved, **fields)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["story"])
def test_scenario(scenario, rig, api):
    player = Player(rig)
    for call in scenario["calls"]:
        player.play(*call)
    assert rig.reporter.flush(60)
    pairs = zip(api.sent(), scenario["events"], strict=True)
    assert api.sent() == [{"job_id": "ftjob-1", "time": sent["time"], **expected} for sent, expected in pairs]
    for warning, text in zip(rig.warnings, scenario.get("warnings", []), strict=True):
        assert text in warning
