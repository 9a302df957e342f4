#include "catalog/error_kinds.h"

#include <array>

namespace nexa {
namespace {

constexpr std::array every_kind{&kinds::exception,
                                &kinds::assertion,
                                &kinds::contract_violation,
                                &kinds::type_violation,
                                &kinds::type,
                                &kinds::name,
                                &kinds::attribute,
                                &kinds::lookup,
                                &kinds::key,
                                &kinds::index,
                                &kinds::arithmetic,
                                &kinds::zero_division,
                                &kinds::overflow,
                                &kinds::value,
                                &kinds::json_decode,
                                &kinds::validation,
                                &kinds::template_error,
                                &kinds::runtime,
                                &kinds::recursion,
                                &kinds::cancelled,
                                &kinds::deadlock,
                                &kinds::outcome_unknown,
                                &kinds::os,
                                &kinds::file_not_found,
                                &kinds::permission,
                                &kinds::connection,
                                &kinds::end_of_input,
                                &kinds::database,
                                &kinds::timeout,
                                &kinds::agent_timeout,
                                &kinds::agent,
                                &kinds::provider,
                                &kinds::judge,
                                &kinds::quota,
                                &kinds::tool,
                                &kinds::propagation};

}  // namespace

std::span<const ErrorKind* const> all_error_kinds() {
  return every_kind;
}

const ErrorKind* find_error_kind(std::string_view name) {
  if (name == "Error") return &kinds::exception;
  for (const ErrorKind* kind : every_kind) {
    if (kind->name == name) return kind;
  }
  return nullptr;
}

}  // namespace nexa
