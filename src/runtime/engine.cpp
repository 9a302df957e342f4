#include "runtime/engine.h"

#include "io/standard_console.h"
#include "support/render.h"

namespace nexa::runtime {

Engine::Engine(std::string host, std::string store_path)
    : platform_{std::move(store_path)},
      console_{io::make_standard_console(platform_.loop())},
      tools_{std::move(host)} {}

run::Report Engine::run(std::string_view path, const StartOptions& options, const TextInputs& inputs) {
  const auto program = load(path, inputs);
  auto execution = runtime_.start(program, tools_.lend_to(invoke_main(*program, inputs)), options, *console_);
  const std::string run_id = execution->run_id();
  run::Ending ending = attend(std::move(execution));
  while (runtime_.has_missed_message(run_id, ending)) {
    ending = attend(runtime_.resume(run_id, {.has_host = true}, *console_));
  }
  if (ending.fault) throw run::Fault{*ending.fault};
  return std::move(ending.report);
}

std::shared_ptr<const Program> Engine::load(std::string_view path, const TextInputs& inputs) const {
  CheckOptions options;
  for (const auto& [name, text] : inputs) options.inputs.push_back(name);
  auto program = runtime_.load(path, options);
  if (!program->is_runnable()) {
    throw Refusal{render_diagnostics(program->checked().diagnostics, program->checked().sources)};
  }
  return program;
}

run::Ending Engine::attend(std::unique_ptr<Execution> execution) {
  tools_.serve(*execution);
  run::Ending ending;
  bool has_ended = false;
  execution->start([&](run::Ending given) {
    ending = std::move(given);
    has_ended = true;
  });
  platform_.loop().run_until([&] { return has_ended; });
  console_->flush();
  return ending;
}

}  // namespace nexa::runtime
