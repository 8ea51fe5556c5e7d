"""What is worked out only after a failure: whether the case is sound, the diagnosis, a counterexample."""

import re
from threading import Lock

from grader.challenge.model import Challenge
from grader.grading.diagnosis import failures, recognise
from grader.grading.memo import Memo
from grader.grading.problems import own_frames
from grader.report import Counterexample, Diagnosis
from grader.submission.model import Submission
from sandbox.host.pool import Pool, Ran
from sandbox.protocol import CaseFacts, RunFacts, RunJob, SearchJob

# Running every mistake on a case with this much input would take seconds.
_HEAVY_BYTES = 100_000
_TRACES_PER_BEHAVIOUR = 3
_BEHAVIOURS_KEPT = 500


class Feedback:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._memo = Memo()
        self._traces: dict[tuple[object, ...], list[bytes]] = {}
        self._traces_lock = Lock()

    def unsound_case(self, challenge: Challenge, ran: Ran, seed: int) -> CaseFacts | None:
        """A case that the reference fails too is the challenge's fault, never a student's zero."""
        failed = [int(position) for position in failures(ran.facts)]
        if not failed or (seed == 0 and self._heavy_cases(challenge, ran) is not None):
            return None
        # Those cases alone are quick to run, but a case may rely on the ones before it.
        for only in (failed, list(range(len(ran.cases)))):
            facts = self._run(challenge, challenge.reference, seed, only)
            if not facts["cases"]:
                message = " ".join(failure["message"] for failure in facts["load_failures"])
                return CaseFacts(**{**ran.facts["cases"][failed[0]], "message": message})
            unsound = [case for case in facts["cases"] if case["position"] in failed and "behaviour" in case]
            if not unsound:
                return None
        return unsound[0]

    def diagnose(self, challenge: Challenge, submission: Submission, ran: Ran, seed: int) -> list[Diagnosis]:
        heavy = self._heavy_cases(challenge, ran) if challenge.mistakes else None
        if heavy is None:
            return []
        light = [position for position in range(len(ran.cases)) if position not in heavy]
        own = failures(ran.facts)
        fails_light = any(int(position) in light for position in own)
        cases = light if fails_light else heavy
        if seed != 0:
            # The mistakes' behaviour is known for seed 0. A limit is not worth running into twice.
            limited = {case["position"] for case in ran.facts["cases"] if "limit" in case}
            again = failures(self._run(challenge, submission, 0, [p for p in cases if p not in limited]))
            own = {position: digest for position, digest in own.items() if int(position) in limited} | again
        own = {position: digest for position, digest in own.items() if int(position) in cases}
        mistakes = self._behaviours(challenge, ran, list(challenge.mistakes), light)
        if not fails_light:
            mistakes = self._behaviours(
                challenge, ran, [name for name in mistakes if not mistakes[name]], heavy
            )
        return [
            Diagnosis(mistake=name, explanation=_reflow(challenge.explanation(name)))
            for name in recognise(own, mistakes, len(cases))
        ]

    def counterexample(self, challenge: Challenge, submission: Submission, ran: Ran) -> Counterexample | None:
        if not challenge.has_inputs:
            return None
        alike = (challenge.digest, *failures(ran.facts))
        job = SearchJob(program=submission.program, traces=self._traces.get(alike, []))
        facts = self._pool.search(challenge.suite, job)
        if facts["trace"]:
            with self._traces_lock:
                self._traces[alike] = [facts["trace"], *self._traces.pop(alike, [])][:_TRACES_PER_BEHAVIOUR]
                if len(self._traces) > _BEHAVIOURS_KEPT:
                    del self._traces[next(iter(self._traces))]
        if not (found := facts["difference"]):
            return None
        traceback = own_frames(found["traceback"], submission)
        return Counterexample(
            call=found["call"], expected=found["expected"], actual=found["actual"], traceback=traceback
        )

    def _heavy_cases(self, challenge: Challenge, ran: Ran) -> list[int] | None:
        """None if the reference does not pass every case at seed 0."""

        def work_out() -> list[int] | None:
            facts = self._run(challenge, challenge.reference, 0, list(range(len(ran.cases))))
            if failures(facts) or not facts["cases"]:
                return None
            return [case["position"] for case in facts["cases"] if case["bytes_sent"] > _HEAVY_BYTES]

        heavy: list[int] | None = self._memo.get(f"{challenge.digest} {ran.versions} reference", work_out)
        return heavy

    def _behaviours(
        self, challenge: Challenge, ran: Ran, names: list[str], cases: list[int]
    ) -> dict[str, dict[str, str]]:
        behaviours: dict[str, dict[str, str]] = self._memo.get(
            f"{challenge.digest} {ran.versions} {names} {cases}",
            lambda: {
                name: failures(self._run(challenge, challenge.mistakes[name], 0, cases)) for name in names
            },
        )
        return behaviours

    def _run(self, challenge: Challenge, solution: Submission, seed: int, only: list[int]) -> RunFacts:
        return self._pool.run(challenge.suite, RunJob(program=solution.program, seed=seed, only=only)).facts


def _reflow(docstring: str) -> str:
    return re.sub(r"(?<=\S)\n(?=[^\s*-])", " ", docstring)
