"""A workflow that pays refunds through a Nexa flow, and hands what the flow cannot decide to a person."""

from datetime import timedelta

from nexa.temporal import Decision, Outcome, Pending, run_flow
from temporalio import workflow


@workflow.defn
class Refunds:
    def __init__(self) -> None:
        self.questions: list[Pending] = []
        self.decisions: list[Decision] = []

    @workflow.run
    async def run(self, orders: list[str], cents: int) -> Outcome:
        while True:
            decisions, self.decisions, self.questions = self.decisions, [], []
            outcome = await run_flow(
                "refund_all",
                "refunds",
                {"orders": orders, "cents": cents},
                decisions=decisions,
                heartbeat_timeout=timedelta(seconds=5),
            )
            if not outcome.pending:
                return outcome
            self.questions = outcome.pending
            await workflow.wait_condition(lambda: bool(self.decisions))

    @workflow.query
    def pending(self) -> list[Pending]:
        return self.questions

    @workflow.signal
    def decide(self, decision: Decision) -> None:
        self.decisions.append(decision)
