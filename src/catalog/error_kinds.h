#pragma once

#include <span>
#include <string_view>

namespace nexa {

struct ErrorKind {
  std::string_view name;
  // Null only for `Exception`, the root.
  const ErrorKind* parent = nullptr;
};

namespace kinds {

inline constexpr ErrorKind exception{"Exception"};
inline constexpr ErrorKind assertion{"AssertionError", &exception};
inline constexpr ErrorKind contract_violation{"ContractViolation", &exception};
inline constexpr ErrorKind type_violation{"TypeViolation", &exception};
inline constexpr ErrorKind type{"TypeError", &exception};
inline constexpr ErrorKind name{"NameError", &exception};
inline constexpr ErrorKind attribute{"AttributeError", &exception};
inline constexpr ErrorKind lookup{"LookupError", &exception};
inline constexpr ErrorKind key{"KeyError", &lookup};
inline constexpr ErrorKind index{"IndexError", &lookup};
inline constexpr ErrorKind arithmetic{"ArithmeticError", &exception};
inline constexpr ErrorKind zero_division{"ZeroDivisionError", &arithmetic};
inline constexpr ErrorKind overflow{"OverflowError", &arithmetic};
inline constexpr ErrorKind value{"ValueError", &exception};
inline constexpr ErrorKind json_decode{"JSONDecodeError", &value};
inline constexpr ErrorKind validation{"ValidationError", &value};
inline constexpr ErrorKind template_error{"TemplateError", &value};
inline constexpr ErrorKind runtime{"RuntimeError", &exception};
inline constexpr ErrorKind recursion{"RecursionError", &runtime};
inline constexpr ErrorKind cancelled{"CancelledError", &runtime};
inline constexpr ErrorKind deadlock{"DeadlockError", &runtime};
inline constexpr ErrorKind outcome_unknown{"ToolOutcomeUnknown", &runtime};
inline constexpr ErrorKind os{"OSError", &exception};
inline constexpr ErrorKind file_not_found{"FileNotFoundError", &os};
inline constexpr ErrorKind permission{"PermissionError", &os};
inline constexpr ErrorKind connection{"ConnectionError", &os};
inline constexpr ErrorKind end_of_input{"EOFError", &exception};
inline constexpr ErrorKind database{"DatabaseError", &exception};
inline constexpr ErrorKind timeout{"TimeoutError", &exception};
inline constexpr ErrorKind agent_timeout{"NexaTimeoutError", &timeout};
inline constexpr ErrorKind agent{"AgentError", &exception};
inline constexpr ErrorKind provider{"ProviderError", &agent};
inline constexpr ErrorKind judge{"JudgeError", &agent};
inline constexpr ErrorKind quota{"NexaQuotaExceededError", &agent};
inline constexpr ErrorKind tool{"ToolError", &exception};
inline constexpr ErrorKind propagation{"ErrorPropagation", &exception};

}  // namespace kinds

std::span<const ErrorKind* const> all_error_kinds();

// Also knows `Error`, the alias of `Exception`. Null if no built-in kind has that name.
const ErrorKind* find_error_kind(std::string_view name);

}  // namespace nexa
