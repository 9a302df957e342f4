#pragma once

#include <string>
#include <string_view>

#include "run/task.h"
#include "syntax/templates/filters.h"
#include "value/objects.h"

namespace nexa::stdlib {

// The call has passed `check_arguments`. Only `date` uses the task, to observe the time zone.
Value apply_filter(run::Task& task, const templates::FilterCall& call, const Value& value);

// As a template shows it: null is nothing.
void append_shown(std::string& out, const Value& value);
void append_html_escaped(std::string& out, std::string_view text);

// A number, or the one that a string spells. Otherwise null.
Value number_in(const Value& value);

}  // namespace nexa::stdlib
