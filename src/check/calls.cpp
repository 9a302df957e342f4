#include "check/calls.h"

#include <algorithm>

namespace nexa::check {
namespace {

using Form = Parameter::Form;

std::string count_arguments(std::size_t count) {
  return fmt::format("{} argument{}", count, count == 1 ? "" : "s");
}

bool has_form(const std::vector<Parameter>& parameters, Form form) {
  return std::ranges::find(parameters, form, &Parameter::form) != parameters.end();
}

}  // namespace

void CallChecker::check(const ast::Expr& callee, ast::Arguments arguments, bool is_piped,
                        Diagnostics& findings) {
  if (!arguments.empty() && arguments.front().value->as<ast::Invalid>() != nullptr) return;
  const Signature* signature = signature_of(context_.program.binding_of(callee));
  Diagnostic* mistake =
      signature == nullptr ? nullptr : find_mistake(*signature, callee, arguments, is_piped, findings);
  if (mistake == nullptr) return;
  if (signature->declaration != Span()) {
    mistake->also(signature->declaration, "declared here");
  } else if (mistake->help_text.empty()) {
    mistake->help(fmt::format("it is called as `{}({})`", context_.program.sources.text(callee.span),
                              signature->spelling));
  }
}

const CallChecker::Signature* CallChecker::signature_of(const Binding& callee) {
  const CheckedProgram& program = context_.program;
  if (const auto* builtin = std::get_if<binding::Builtin>(&callee)) {
    return builtin_signature(builtin->declaration, builtin->declaration->parameters);
  }
  if (const auto* constructor = std::get_if<binding::Constructor>(&callee)) {
    return *constructor == binding::Constructor::None ? nullptr : builtin_signature(nullptr, "value = null");
  }
  const auto tool = declared_index(callee, DeclaredKind::Tool);
  if (const auto index =
          tool ? program.tools[*tool].function : declared_index(callee, DeclaredKind::Function)) {
    const ast::Function& function = *program.functions[*index].syntax;
    return declared_signature(function.name, function.parameters, false);
  }
  if (const auto index = declared_index(callee, DeclaredKind::Struct)) {
    const ast::Struct& type = *program.structs[*index].syntax;
    return context_.has_syntax_errors ? nullptr : declared_signature(type.name, type.fields, true);
  }
  if (const auto* found = std::get_if<binding::Variant>(&callee)) {
    const ast::Variant& variant = program.enums[found->enum_index].syntax->variants[found->variant_index];
    return declared_signature(variant.name, variant.fields, false);
  }
  return nullptr;
}

const CallChecker::Signature* CallChecker::declared_signature(const ast::Name& name,
                                                              ast::List<ast::Parameter> parameters,
                                                              bool all_optional) {
  if (context_.is_in_doubt(name.text)) return nullptr;
  const auto [entry, is_new] = signatures_.try_emplace(&name, Signature{.declaration = name.span});
  for (const ast::Parameter& parameter : is_new ? parameters : parameters.first(0)) {
    const bool is_optional = all_optional || parameter.default_value != nullptr;
    entry->second.parameters.push_back(
        {.name = parameter.name.text, .form = is_optional ? Form::Optional : Form::Required});
  }
  return &entry->second;
}

const CallChecker::Signature* CallChecker::builtin_signature(const void* key, std::string_view spelling) {
  const auto [entry, is_new] = signatures_.try_emplace(key, Signature{.spelling = spelling});
  if (is_new) entry->second.parameters = parse_parameters(spelling);
  return &entry->second;
}

Diagnostic* CallChecker::find_mistake(const Signature& signature, const ast::Expr& callee,
                                      ast::Arguments arguments, bool is_piped, Diagnostics& findings) {
  const std::vector<Parameter>& parameters = signature.parameters;
  const auto name = [&] { return context_.program.sources.text(callee.span); };
  const auto collects = [](const Parameter& each) {
    return each.form == Form::Rest || each.form == Form::NamedRest;
  };
  const auto room = static_cast<std::size_t>(std::ranges::find_if(parameters, collects) - parameters.begin());
  const auto written = static_cast<std::size_t>(
      std::ranges::count_if(arguments, [](const ast::Argument& each) { return each.name.empty(); }));
  const std::size_t positional = written + (is_piped ? 1 : 0);

  if (positional > room && !has_form(parameters, Form::Rest)) {
    return &findings.error(
        Code::WrongArguments, written == 0 ? callee.span : arguments[written - 1].value->span,
        "`{}` takes {}{}, but is given {}", name(), has_form(parameters, Form::Optional) ? "at most " : "",
        count_arguments(room), positional);
  }

  std::vector<bool> is_given(parameters.size());
  std::fill_n(is_given.begin(), std::min(positional, room), true);
  for (const ast::Argument& argument : arguments.subspan(written)) {
    const auto parameter = std::ranges::find(parameters, argument.name.text, &Parameter::name);
    const auto index = static_cast<std::size_t>(parameter - parameters.begin());
    if (parameter == parameters.end() || collects(*parameter)) {
      if (has_form(parameters, Form::NamedRest)) continue;
      NearestName nearest(argument.name.text);
      for (const Parameter& each : parameters) nearest.consider(each.name);
      return &findings
                  .error(Code::WrongArguments, argument.name.span, "`{}` takes no argument named `{}`",
                         name(), argument.name.text)
                  .suggest(nearest.best());
    }
    if (is_given[index]) {
      return &findings.error(Code::WrongArguments, argument.name.span, "the argument `{}` is given twice",
                             argument.name.text);
    }
    is_given[index] = true;
  }

  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (is_given[index] || parameters[index].form != Form::Required) continue;
    if (parameters[index].name.empty()) {
      return &findings.error(Code::WrongArguments, callee.span, "`{}` takes {}, but is given {}", name(),
                             count_arguments(room), positional);
    }
    return &findings.error(Code::WrongArguments, callee.span, "this call of `{}` lacks the argument `{}`",
                           name(), parameters[index].name);
  }
  return nullptr;
}

}  // namespace nexa::check
