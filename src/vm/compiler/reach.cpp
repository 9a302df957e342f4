#include "vm/compiler/reach.h"

#include <variant>

#include "support/text.h"
#include "vm/machine/callable.h"

namespace nexa::vm {
namespace {

// Past this a method counts as reading anything, which keeps the compiler linear.
constexpr std::size_t most_instructions = 5'000;

bool can_wait(const Builtin& builtin) {
  return std::holds_alternative<ResumableFunction>(builtin.code) ||
         std::holds_alternative<ResumableChangingMethod>(builtin.code);
}

}  // namespace

Reach::Reach(const Program& program) : program_{program} {
  for (const Builtin* method : program.library.methods()) {
    bool& is_plain = is_plain_.try_emplace(cut(method->declaration.name, ".").second, true).first->second;
    is_plain = is_plain && !can_wait(*method);
  }
  for (const auto& record : program.records) {
    own_methods_.insert(record->methods.begin(), record->methods.end());
    // A call falls back on a field that holds a function.
    for (const std::string& field : record->type.field_names) is_plain_[field] = false;
  }
}

bool Reach::may_read(std::string_view method, std::uint32_t global) {
  auto found = known_.find(method);
  if (found == known_.end()) found = known_.emplace(method, follow(method)).first;
  return found->second.may_be_any || found->second.globals.contains(global);
}

Reach::Reads Reach::follow(std::string_view method) const {
  // A record's invariant is called by no instruction.
  std::vector<const Chunk*> pending;
  for (const auto& record : program_.records) {
    if (const Chunk* invariant = chunk_of(record->invariant)) pending.push_back(invariant);
  }
  add_methods(method, pending);

  Reads reads;
  std::unordered_set<const Chunk*> seen;
  for (std::size_t count = 0; !pending.empty();) {
    const Chunk* chunk = pending.back();
    pending.pop_back();
    if (!seen.insert(chunk).second) continue;
    for (const Instruction& instruction : chunk->code) {
      if (++count > most_instructions || !step(instruction, pending)) return {.may_be_any = true};
      if (instruction.op == Op::LoadGlobal) reads.globals.insert(instruction.d);
    }
  }
  return reads;
}

bool Reach::step(const Instruction& instruction, std::vector<const Chunk*>& pending) const {
  switch (instruction.op) {
    case Op::Call:
    case Op::Collect: return false;
    case Op::CallChunk: pending.push_back(program_.chunks[instruction.d].get()); return true;
    case Op::CallMethod: return add_methods(program_.methods[instruction.d].name.text(), pending);
    case Op::CallBuiltin: {
      // `print` waits only for a Python object, and a program with `python!` shares all its globals.
      const Signature& signature = *program_.signatures[instruction.d];
      return !can_wait(signature.builtin()) || signature.name() == "print";
    }
    default: return true;
  }
}

bool Reach::add_methods(std::string_view name, std::vector<const Chunk*>& pending) const {
  const auto [first, end] = own_methods_.equal_range(name);
  for (auto method = first; method != end; ++method) pending.push_back(method->second);
  const auto builtin = is_plain_.find(name);
  return builtin == is_plain_.end() ? first != end : builtin->second;
}

}  // namespace nexa::vm
