#pragma once

#include <array>
#include <string_view>

#include "open/author/attempts.h"

namespace nexa::open {

// The code of a Failure that is about a call's parameters.
inline constexpr std::string_view invalid_parameters = "invalid_params";

// The methods of the author protocol. Each takes the call's parameters, and gives its result or fails.
class AuthorService {
 public:
  using Method = Value (AuthorService::*)(const Value& parameters);

  // The environment may be null.
  AuthorService(Workshop& workshop, const Environment* environment)
      : workshop_{workshop}, environment_{environment}, attempts_{workshop} {}

  // Null if there is none.
  static Method find_method(std::string_view name);

  Attempts& attempts() { return attempts_; }

 private:
  struct NamedMethod {
    std::string_view name;
    Method method;
  };
  static const std::array<NamedMethod, 9> methods;

  Value initialize(const Value& parameters);
  Value check_program(const Value& parameters);
  Value propose_revision(const Value& parameters);
  Value resolve_goal(const Value& parameters);
  Value read_activity(const Value& parameters);
  Value cancel_activity(const Value& parameters);
  Value answer(const Value& parameters);
  Value list_events(const Value& parameters);
  Value explain_record(const Value& parameters);

  // Gives the new revision.
  std::string commit_draft(const std::string& program_id, const std::optional<std::string>& expected,
                           const Program& program, std::string_view event);

  Workshop& workshop_;
  const Environment* environment_;
  Attempts attempts_;
};

}  // namespace nexa::open
