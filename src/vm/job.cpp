#include "vm/job.h"

#include "vm/code/program.h"
#include "vm/instance.h"

namespace nexa::vm {

const DeclaredJob* find_job(const Instance& instance, std::string_view name) {
  for (const Value& value : instance.program().jobs) {
    if (const DeclaredJob* job = handle_cast<DeclaredJob>(value); job->name == name) return job;
  }
  return nullptr;
}

}  // namespace nexa::vm
