#include "runtime/execution.h"

#include "io/files.h"

namespace nexa::runtime {
namespace {

config::Configuration load_configuration(const Platform& platform, const Program& program,
                                         const std::string& working_folder) {
  try {
    return config::Configuration::load(platform.environment(), working_folder, io::folder_of(program.path()),
                                       program.checked().config);
  } catch (const config::ConfigurationError& error) {
    throw Refusal{error.what()};
  }
}

}  // namespace

Setting::Setting(const Platform& platform, const Program& program, const std::string& working_folder)
    : configuration{load_configuration(platform, program, working_folder)} {}

Execution::Execution(io::Loop& loop, std::string run_id, run::Ending stored)
    : loop_{loop}, run_id_{std::move(run_id)}, stored_{std::move(stored)} {}

Execution::Execution(Platform& platform, io::Console& console, const journal::RunOrigin& origin,
                     std::shared_ptr<const Program> program, std::unique_ptr<Setting> setting,
                     run::RunSetup setup)
    : loop_{platform.loop()}, run_id_{origin.id}, program_{std::move(program)}, setting_{std::move(setting)} {
  setup.program = program_->bytecode();
  setup.nonce = origin.nonce;
  const run::World& world = world_.emplace(run::World{loop_, platform.http(), platform.processes(), console,
                                                      setting_->configuration, origin.working_folder,
                                                      io::folder_of(origin.program_path)});
  run_.emplace(world, setting_->secrets, std::move(setup));
}

void Execution::start(std::function<void(run::Ending)> ended) {
  if (run_) {
    run_->start(std::move(ended));
  } else {
    reporting_ = loop_.defer([ended = std::move(ended), ending = stored_.value()] { ended(ending); });
  }
}

}  // namespace nexa::runtime
