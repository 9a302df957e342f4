#include "check/jobs.h"

#include <algorithm>

#include "check/context.h"
#include "check/options.h"

namespace nexa {

std::optional<JobCall> job_call(const CheckedProgram& program, const ast::Expr& callee) {
  const auto* method = callee.as<ast::Member>();
  const std::optional<std::uint32_t> job = check::declared_index(
      program.binding_of(method == nullptr ? callee : *method->object), binding::DeclaredKind::Job);
  if (!job) return std::nullopt;
  if (method != nullptr) return JobCall{*job, method->name.text};

  const auto* function = callee.as<ast::NameRef>();
  const std::size_t name_size = program.jobs[*job]->name.text.size();
  if (function == nullptr || function->name.text.size() == name_size) return std::nullopt;
  return JobCall{*job, function->name.text.substr(name_size + 1)};
}

namespace check {
namespace {

constexpr auto job_settings = std::to_array<OptionRule>({
    {"priority", OptionRule::Value::Choice, "critical high normal low"},
    {"retry", OptionRule::Value::Count},
    {"timeout"},
    {"backoff"},
    {"unique"},
});

class JobCalls : public ast::Walker {
 public:
  explicit JobCalls(Context& context) : context_{context} {}

  using Walker::visit;
  void visit(const ast::Expr& expr) override {
    const auto* call = expr.as<ast::Call>();
    const std::optional<JobCall> found =
        call == nullptr ? std::nullopt : job_call(context_.program, *call->callee);
    if (found) check(*found, call->callee->span);
    visit_children(expr);
  }

 protected:
  virtual void check(const JobCall& call, Span span) {
    if (std::ranges::count(job_methods, call.method) != 0) return;
    context_.diagnostics()
        .error(Code::UnknownName, span, "a job has no method `{}`", call.method)
        .help("it has `enqueue`, `enqueue_in` and `enqueue_at`; the rest is in `JobQueue`")
        .suggest(NearestName(call.method).among(job_methods).best());
  }

  Context& context() const { return context_; }

 private:
  Context& context_;
};

// Such a job would enqueue itself without end.
class TopLevelJobCalls final : public JobCalls {
 public:
  using JobCalls::JobCalls;
  using JobCalls::visit;
  void visit(const ast::Function& /*function*/) override {}

 protected:
  void check(const JobCall& call, Span span) override {
    if (context().program.jobs[call.job]->perform == nullptr) return;
    context()
        .diagnostics()
        .error(Code::InvalidOption, span, "a job cannot be enqueued at the top level")
        .help("the top-level statements run again before every job, so move this into `flow main`");
  }
};

}  // namespace

std::span<const OptionRule> job_setting_rules() {
  return job_settings;
}

std::optional<Declared> Context::job_behind(std::string_view function) const {
  for (const std::string_view method : job_methods) {
    if (!function.ends_with(fmt::format("_{}", method))) continue;
    const std::string_view name = function.substr(0, function.size() - method.size() - 1);
    if (const auto job = find(name, DeclaredKind::Job)) return Declared{DeclaredKind::Job, *job};
  }
  return std::nullopt;
}

void check_jobs(Context& context) {
  if (context.program.jobs.empty()) return;
  for (const ast::Job* job : context.program.jobs) {
    check_options(context, job->settings, job_settings, "job setting", Severity::Warning);
    for (const auto& [name, value] : job->settings) {
      if (name.empty())
        context.diagnostics().error(Code::InvalidOption, value->span, "a job's setting needs its name");
    }
  }
  JobCalls everywhere{context};
  walk_program(context, everywhere);
  TopLevelJobCalls{context}.visit(context.program.top_level);
}

}  // namespace check
}  // namespace nexa
