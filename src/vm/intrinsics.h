#pragma once

#include <string_view>

// The builtins that compiled code calls for what is not the VM's own business. A higher layer supplies each
// one as an ordinary Builtin of that name, plain or resumable, through `Library::add_functions`. Arguments
// are always positional and all present. `Fiber::location()` is the place of the construct.
//
// A construct whose intrinsic the library lacks does not compile, unless the intrinsic is marked optional.
// A "thunk" is a function of no arguments, for `Fiber::call`. `named` is always null or a map.
//
// The VM knows other layers' values by `Handle::type_name()`, and reaches some of them through methods:
//
//   "agent"   `x otherwise A` and `x ?? { "label" => A }` call its method `agent.run`.
//   "tool"    Calling it calls `$tool.call`.
//   any       `await x` calls the method `TYPE.$await(self)`, as in `actor.$await` and `task.$await`.
//             `pass m to x` calls the method `TYPE.$pass(self, message)`.
//
// `autoloop` reads its clock from the ordinary function `time.time`, and only if it has a timeout.
namespace nexa::vm::intrinsics {

// Declarations. These run once for each instance, before the top-level statements: resources, tools, agents.
// They should only keep their arguments. A thunk may read globals, so call it at first use.

// (name, value, file) -> the declared value of `db NAME = VALUE`, `kv NAME = VALUE` or `auth NAME = VALUE`.
// `value` is a thunk. `file` is the declaring file.
inline constexpr std::string_view declare_db = "$db.declare";
inline constexpr std::string_view declare_kv = "$kv.declare";
inline constexpr std::string_view declare_auth = "$auth.declare";

// (name, body, options) -> the declared value of an `@tool fn`, a handle of type "tool".
// `body` is the plain function; `function_info` gives its parameters. `options` is a thunk giving a map of
// "description" and the decorator's named arguments. A name that declares a function, as in
// `reconcile: find`, gives that function; an unbound name gives itself as a string.
inline constexpr std::string_view tool = "$tool";
// (name, body, properties, file) -> the declared value of `tool T { }`, a handle of type "tool".
// `body` is the top-level `fn T` or null. `properties` is a thunk giving a map. `file` is the declaring file.
// For `python: "FILE.py"`, that property is `{"file", "source"}`.
inline constexpr std::string_view declare_tool = "$tool.declare";
// (tool, arguments: list, named) -> its result. The program calls a tool, directly or through `Fiber::call`.
inline constexpr std::string_view call_tool = "$tool.call";

// (name, properties, tools: list, protocol, requires, ensures) -> a handle of type "agent".
//   properties  A thunk giving a map. Unbound names are strings. `@limit`, `@timeout`, `@retry` and
//               `@temperature` have replaced "max_tokens", "timeout", "retry" and "temperature". A context
//               block is a map under "context". A labelled list item is a map of one key, so that
//               `["a", fallback: "b"]` is `["a", {"fallback": "b"}]`.
//   tools       Each item is a tool value, `{"std": "std.fs"}` (a namespace or one function, as written),
//               `{"mcp": TARGET, "file": F}` F being the declaring file, or
//               `{"skill": JSON, "tool": T}`, T being the tool that a skills file describes.
//               An agent without `uses` has already been given the unclaimed tools.
//   protocol    A TypeHandle, or null.
//   requires    Null, or a function (input, args) that raises the ContractViolation itself.
//   ensures     Null, or such a function (input, args, result).
inline constexpr std::string_view agent = "$agent";

// Judgments. A subject is any value.

// (condition: str, subject) -> bool. For `semantic_if`, `until "..."`, contracts, `verify` and claims of
// aliases. Optional for `verify` and `assert`, which need it only for a claim that they cannot decide.
inline constexpr std::string_view verdict = "$judge.verdict";
// (question: str, labels: list, subject) -> one of the labels. `question` may be empty. The label "_"
// means that none of the others fits.
inline constexpr std::string_view choice = "$judge.choice";
// (pattern: str, subject) -> bool: whether the subject's display holds the regular expression, in any case.
inline constexpr std::string_view fast_match = "$judge.fast_match";

// Orchestration. Operands are whatever the program gave, so check that agents are agents.

// (input, agent, predecessor) -> the reply. `input >> agent`. `predecessor` is the agent whose reply `input`
// is, for handing over its context, or else null.
inline constexpr std::string_view pipe = "$pipe";
// (input, agents: list) -> the list of reply texts. `input |>> [A, B]`, and `||` where its value is used.
inline constexpr std::string_view fan_out = "$fan_out";
// (input, agents: list) -> null. `input || [A, B]` as a statement. See `$flow.leave`.
inline constexpr std::string_view background = "$fan_out.background";
// (items, agent, reconcile: bool) -> the reply. `items &>> agent` and `>>` after a fan-out; with
// `reconcile`, `items && agent`.
inline constexpr std::string_view merge = "$merge";
// (agents: list, merger, arguments: list) -> the reply; or the joined text if `merger` is null.
inline constexpr std::string_view join = "$join";
// (input, agents: list) -> the reply of the agent that a judgment chose. `input ?? A : B`.
inline constexpr std::string_view route = "$route";
// (branches: list, strategy: str) -> the tuple (merged value, list of each branch's value).
// A branch is a thunk; or, for `A.run(...)`, the tuple (A, a thunk giving the list of arguments).
inline constexpr std::string_view fork = "$fork";
// (agent, arguments: list) -> an actor. `spawn A(...)`. See `$flow.leave`.
inline constexpr std::string_view spawn_actor = "$actor.spawn";

// What belongs to a flow's call. Keep it in `Fiber::flow_state()`.

// (text: str) -> null.
inline constexpr std::string_view reflect = "$reflect";
// (event: str, tool, function) -> null. `event` is the keyword, such as "before_step". `tool` is a tool's
// name for `before_tool` and `after_tool`, and else null. Only `on_error`'s function takes an argument.
inline constexpr std::string_view hook = "$hook";
// (settings: dict) -> null. `context_policy { }`.
inline constexpr std::string_view context_policy = "$context.policy";
// (failed: bool) -> null. Optional. Called as a flow, a test or the top-level code is left, after its
// `defer`s and while it is still the innermost flow, but only if its `flow_state()` is not null. It acts as
// a `defer`: it may wait for actors and background calls, and may raise. `failed` is true for any error or
// stop.
inline constexpr std::string_view leave_flow = "$flow.leave";

// (settings: dict) -> any token. A `with_context` block begins. Only the settings that were written are
// there.
inline constexpr std::string_view enter_context = "$context.enter";
// (token) -> null. That block is left, in whatever way.
inline constexpr std::string_view leave_context = "$context.leave";

// () -> any value that holds every agent's conversation. Optional. For `snapshot()`.
inline constexpr std::string_view save_sessions = "$sessions.save";
// (saved) -> null. Optional. May be given the same value many times.
inline constexpr std::string_view restore_sessions = "$sessions.restore";

// The run.

// () -> "warn", "strict" or "forgiving". Optional; "warn" without it. Asked only when an annotation of a flow
// has failed.
inline constexpr std::string_view type_mode = "$type_mode";
// (error) -> does not return normally. Optional. Called in place of `throw` for a ToolOutcomeUnknown, so that
// no handler or `defer` sees it. What it raises is raised at the `throw`.
inline constexpr std::string_view outcome_unknown = "$outcome_unknown";
// (block: str, key: str) -> str. `secrets.BLOCK.KEY`. `secrets.get` is an ordinary function of that name.
inline constexpr std::string_view read_secret = "$secrets.read";
// (template: TemplateHandle, variables: dict) -> str. `template"""..."""`, with the bound ones that it uses.
inline constexpr std::string_view render_template = "$template";

// Python.

// (code: str, variables: dict, declarations: dict) -> a map. `python!`; the code is already dedented.
// `variables` is every bound global and local. `declarations` is the agents, tools, functions and flows by
// their own names; `function_info` tells which are flows. The result may have these keys:
//   "changed"   A map of the names that the block bound or mutated. Written back even if it raised.
//   "returned"  Present only if the block ran `return`.
//   "error"     Present only if it raised: the error, which the VM then throws.
inline constexpr std::string_view python_block = "$python";

// The agent layer calls these two for `tool T { python: ... }`. `code` is `{"file", "source"}`; without a
// file, the source is the function's body.

// (name: str, code: dict) -> `{"description", "parameters"}`, a JSON Schema. None of the code runs.
inline constexpr std::string_view python_signature = "$python.signature";
// (name: str, code: dict, named: dict) -> the function's result.
inline constexpr std::string_view python_tool = "$python.tool";

// Those below are needed only by programs that use Python's names or objects. Without `$python.method`, a
// method that is not native is an AttributeError.

// (name: str, arguments: list, named) -> the result of calling a Python builtin or a member of `os`, `sys`,
// `time` or `json`, as in "hex" or "os.path.join". Also a core builtin such as "len" or "sorted" that was
// given a foreign handle as an argument.
inline constexpr std::string_view python_call = "$python.call";
// (name: str) -> the value of such a name that is not called, as in "os.sep".
inline constexpr std::string_view python_value = "$python.value";
// (receiver, name: str, arguments: list, named) -> the result. The receiver is a foreign handle, or a string,
// number, list or map whose Python method is not native, such as `swapcase`.
inline constexpr std::string_view python_method = "$python.method";
// (operation: str, operands: list) -> the result. At least one operand is a handle that `is_foreign()`.
//   add sub mul truediv mod neg eq ne lt le gt ge contains getitem setitem    As in Python's `operator`.
//   getattr setattr str list                                                  As the Python builtins.
//   slice    (object, start, stop, step), a bound that was left out being null.
// Calling a foreign handle is `$python.method` with the name "__call__".
inline constexpr std::string_view python_operation = "$python.operation";

}  // namespace nexa::vm::intrinsics
