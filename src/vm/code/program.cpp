#include "vm/code/program.h"

namespace nexa::vm {

const Signature& Program::signature_of(const Builtin& builtin) const {
  return parsed_signatures_.try_emplace(&builtin, builtin).first->second;
}

const RecordLayout* Program::layout_of(const RecordType& type) const {
  const auto found = layouts.find(&type);
  return found == layouts.end() ? nullptr : found->second;
}

}  // namespace nexa::vm
