#include "vm/code/disassemble.h"

#include <array>

#include "value/display.h"

namespace nexa::vm {
namespace {

struct Form {
  std::string_view name;
  std::string_view operands;
};

#define NEXA_FORM(name, operands) Form{#name, operands},
constexpr std::array forms{NEXA_OPCODES(NEXA_FORM)};
#undef NEXA_FORM

std::string register_text(Register index, bool is_consumed) {
  return fmt::format("r{}{}", index, is_consumed ? "!" : "");
}

std::string constant_text(const Value& constant) {
  return constant.is_unset() ? "unset" : abbreviate(constant);
}

std::string operand_text(const Program& program, const Instruction& instruction, char letter, int line) {
  switch (letter) {
    case 'a': return register_text(instruction.a, instruction.has(flag::consume_a));
    case 'b': return register_text(instruction.b, instruction.has(flag::consume_b));
    case 'c': return register_text(instruction.c, instruction.has(flag::consume_c));
    case 'n': return fmt::format("#{}", instruction.c);
    case 'i': return std::to_string(instruction.immediate());
    case 'j':
      return fmt::format("{}-> {}", instruction.has(flag::negated) ? "not " : "", line + instruction.d);
    case 'k': return constant_text(program.constants[instruction.d]);
    case 'f': return display(program.fields[instruction.d].name);
    case 'm': return display(program.methods[instruction.d].name);
    case 's': return std::string{program.signatures[instruction.d]->name()};
    case 'u': return program.chunks[instruction.d]->info.name;
    default: return std::to_string(instruction.d);
  }
}

}  // namespace

std::string disassemble(const Program& program, std::string_view function) {
  std::string text;
  for (const auto& chunk : program.chunks) {
    if (chunk->info.name != function) continue;
    int line = 0;
    for (const Instruction& instruction : chunk->code) {
      const Form& form = forms[static_cast<std::size_t>(instruction.op)];
      text += fmt::format("{} {}", line, form.name);
      for (const char letter : form.operands) text += ' ' + operand_text(program, instruction, letter, line);
      text += '\n';
      ++line;
    }
  }
  return text;
}

}  // namespace nexa::vm
