#include "web/handlers.h"

#include <algorithm>

#include "agent/session.h"
#include "support/text.h"
#include "value/fields.h"
#include "value/json.h"
#include "value/operators.h"
#include "value/propagation.h"
#include "vm/function.h"
#include "vm/intrinsics.h"
#include "web/response.h"

namespace nexa::web {
namespace {

using Kind = RoutePattern::Segment::Kind;

// As in `main`, giving an `Err` fails the run.
vm::Routine<Value> call(run::Task& task, Value function, std::vector<Value> arguments, Value named = {}) {
  const Value result =
      co_await task.fiber().call(std::move(function), std::move(arguments), std::move(named));
  if (result.is(Tag::Err)) raise(propagated_error(result.unboxed()));
  co_return unwrap_success(result);
}

// The path's own type comes first, and then the parameter's.
Kind kind_for(const RoutePattern::Segment& segment, const vm::FunctionInfo::Parameter& parameter) {
  if (segment.kind != Kind::Text || parameter.type == nullptr) return segment.kind;
  if (parameter.type->kind == vm::Type::Kind::Int) return Kind::Int;
  return parameter.type->kind == vm::Type::Kind::Float ? Kind::Float : Kind::Text;
}

vm::Routine<Value> call_function(run::Task& task, const Rule& route, Value function, Value request) {
  const vm::FunctionInfo* info = vm::function_info(function);
  std::vector<Value> arguments;
  if (info == nullptr) {
    arguments.push_back(request);
    co_return co_await call(task, function, std::move(arguments));
  }
  const Value texts = member(request, "params");
  for (const vm::FunctionInfo::Parameter& parameter : info->parameters) {
    const auto segment = std::ranges::find_if(route.pattern.segments, [&](const RoutePattern::Segment& each) {
      return each.kind != Kind::Literal && each.text == parameter.name;
    });
    const bool is_in_path = segment != route.pattern.segments.end();
    arguments.push_back(
        is_in_path ? typed_parameter(kind_for(*segment, parameter), member_text(texts, parameter.name))
                   : request);
    if (arguments.back().is_null()) co_return error_response(400);
  }
  co_return co_await call(task, function, std::move(arguments));
}

Value input_for_agents(const Value& request) {
  if (!member_text(request, "body").empty()) return member(request, "body");
  Value summary = make_map();
  for (const char* key : {"method", "path", "params", "query_params"})
    summary.own_map().set(key, member(request, key));
  return to_json(summary, spaced_json);
}

// As `&>>` and `&&` put several answers to one agent.
Value merged(const Value& answers, bool reconciles) {
  std::vector<std::string> texts;
  for (const Value& answer : answers.items()) {
    if (std::string text = display(answer); !text.empty()) texts.push_back(std::move(text));
  }
  return (reconciles ? fmt::format("Reconcile these {} answers:\n", texts.size()) : "") +
         join(texts, "\n---\n");
}

// Never in the agent's session, which a persistent memory would share among all callers.
vm::Routine<Value> ask(run::Task& task, Value agent, Value text, agent::Printing printing) {
  Value arguments = make_list({std::move(text)});
  agent::Input input = co_await agent::read_input(task.fiber(), std::move(arguments));
  const agent::Answer answer = co_await agent::run_alone(task, std::move(agent), std::move(input), printing);
  co_return answer.value;
}

vm::Routine<Value> run_chain(run::Task& task, const Rule& route, std::vector<Value> stages, Value request) {
  Value value = input_for_agents(request);
  for (std::size_t index = 0; index < stages.size() && (index == 0 || !is_response(value)); ++index) {
    const Value& stage = stages[index];
    std::vector<Value> arguments{value};
    if (stage.is_sequence()) {
      arguments.push_back(stage);
      const Value fan_out = task.fiber().instance().builtin_function(vm::intrinsics::fan_out);
      value = co_await call(task, fan_out, std::move(arguments));
    } else if (handle_cast<agent::Agent>(stage) != nullptr) {
      if (index > 0 && stages[index - 1].is_sequence())
        value = merged(value, is_true(member(route.chain.items()[index], "reconciles")));
      // The client is shown only the answer that it will get.
      const auto printing =
          index + 1 == stages.size() ? agent::Printing::IfStreamed : agent::Printing::Silent;
      value = co_await ask(task, stage, value, printing);
    } else if (index == 0) {
      value = co_await call_function(task, route, stage, request);
    } else {
      value = co_await call(task, stage, std::move(arguments));
    }
  }
  co_return value;
}

}  // namespace

vm::Routine<Value> call_handler(run::Task& task, const Rule& route, Value request) {
  const Value stages = co_await task.fiber().call(route.code);
  if (stages.items().size() == 1 && vm::is_callable(stages.items().front()))
    co_return to_response(co_await call_function(task, route, stages.items().front(), std::move(request)));
  co_return to_response(co_await run_chain(task, route, stages.items(), std::move(request)));
}

vm::Routine<Value> run_middleware(run::Task& task, const Rule& rule, Value& request) {
  const Value values = co_await task.fiber().call(rule.code);
  const Value functions = values.items().front().is_sequence() ? values.items().front() : values;
  for (const Value& function : functions.items()) {
    std::vector<Value> arguments{request};
    const Value result = co_await call(task, function, std::move(arguments));
    if (result.is_null()) co_return error_response(403);
    if (is_response(result)) co_return to_response(result);
    if (!member(result, "method").is(Tag::String) || !member(result, "path").is(Tag::String)) {
      raise(kinds::type, "middleware gives the request, a response or null, but {} gave {}",
            display(function), type_name(result));
    }
    request = result;
  }
  co_return Value{};
}

vm::Routine<std::string> describe_handler(run::Task& task, const Rule& route) {
  const Value stages = co_await task.fiber().call(route.code);
  auto* first = handle_cast<agent::Agent>(stages.items().front());
  if (first == nullptr) co_return route.handler;
  const agent::DefinitionPointer definition = co_await first->definition(task);
  co_return fmt::format("{}. {}", route.handler, definition->prompt);
}

}  // namespace nexa::web
