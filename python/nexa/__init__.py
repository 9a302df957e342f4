"""Agents that survive `kill -9`: Nexa's durable runtime, for Python.

import nexa

@nexa.tool(requires_approval=True)
def refund(order: str, cents: int) -> str:
    return ledger.pay(order, cents)

clerk = nexa.NexaAgent("Clerk", "Refund what is owed.", tools=[refund])
state = clerk.execute("Order A-17 never came.", id="ticket-17")
"""

# Nothing is loaded until it is first used, so that the import costs next to nothing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .agent import AgentContext, Contracts, NexaAgent, run_many
    from .artifacts import ArtifactStore
    from .client import Client, PendingItem, Report, Usage
    from .errors import (
        AgentError,
        CheckpointConflict,
        CompilationError,
        ContractViolation,
        ErrorPropagation,
        JudgeError,
        NexaError,
        NexaQuotaExceededError,
        NexaTimeoutError,
        ParallelRunError,
        ProviderError,
        RunFault,
        RunStopped,
        ToolError,
        ToolOutcomeUnknown,
        ValidationError,
    )
    from .program import (
        Compilation,
        Diagnostic,
        Diagnostics,
        Flow,
        Program,
        ProgramAgent,
        compile_file,
        compile_source,
        load,
        loads,
    )
    from .providers import ModelReply, ModelRequest, Provider
    from .results import NexaResult
    from .sdk import (
        Agent,
        AgentBuilder,
        CompileResult,
        RunResult,
        Tool,
        ToolBuilder,
        batch_run,
        build,
        compile,
        run,
        test,
    )
    from .state import RunConfig, RunState, RunStatus
    from .store import SQLiteCheckpointStore
    from .tools import ToolRegistry, get_tool_registry, idempotency_key, tool

    __version__: str

__all__ = [
    "Agent",
    "AgentBuilder",
    "AgentContext",
    "AgentError",
    "ArtifactStore",
    "CheckpointConflict",
    "Client",
    "Compilation",
    "CompilationError",
    "CompileResult",
    "ContractViolation",
    "Contracts",
    "Diagnostic",
    "Diagnostics",
    "ErrorPropagation",
    "Flow",
    "JudgeError",
    "ModelReply",
    "ModelRequest",
    "NexaAgent",
    "NexaError",
    "NexaQuotaExceededError",
    "NexaResult",
    "NexaTimeoutError",
    "ParallelRunError",
    "PendingItem",
    "Program",
    "ProgramAgent",
    "Provider",
    "ProviderError",
    "Report",
    "RunConfig",
    "RunFault",
    "RunResult",
    "RunState",
    "RunStatus",
    "RunStopped",
    "SQLiteCheckpointStore",
    "Tool",
    "ToolBuilder",
    "ToolError",
    "ToolOutcomeUnknown",
    "ToolRegistry",
    "Usage",
    "ValidationError",
    "batch_run",
    "build",
    "compile",
    "compile_file",
    "compile_source",
    "get_tool_registry",
    "idempotency_key",
    "load",
    "loads",
    "run",
    "run_many",
    "test",
    "tool",
]

# Each imports only those before it.
_MODULES = (
    "errors",
    "results",
    "artifacts",
    "providers",
    "state",
    "tools",
    "store",
    "agent",
    "client",
    "program",
    "sdk",
)

if not TYPE_CHECKING:

    def __getattr__(name):
        from importlib import import_module

        if name == "__version__":
            return import_module("._native", __name__).VERSION
        if name not in __all__:
            raise AttributeError(f"module 'nexa' has no attribute {name!r}")
        modules = (import_module(f".{module}", __name__) for module in _MODULES)
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
