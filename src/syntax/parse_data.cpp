#include <algorithm>

#include "syntax/parser.h"
#include "syntax/type_names.h"

namespace nexa::ast {

const Protocol* Parser::protocol() {
  advance();
  const Name declared = take_name();
  std::vector<Parameter> fields;
  braces([&] {
    const Name field = word("a field name");
    expect(Kind::Colon, "`:`");
    const Span start = at_->span;
    fields.push_back({field, at_->is_string() ? make_type(start, QuotedType{plain_text().value}) : type()});
  });
  return arena_.make(Protocol{declared, arena_.list(fields)});
}

const Alias* Parser::alias() {
  advance();
  Alias declared{.name = take_name()};
  expect(Kind::Assign, "`=`");
  declared.type = type();
  if (at(Kind::At) && peek().is_string()) {
    advance();
    declared.constraint = arena_.make(plain_text());
  }
  return arena_.make(declared);
}

const Struct* Parser::structure() {
  advance();
  const Name declared = take_name();
  std::vector<Parameter> fields;
  std::vector<Clause> invariants;
  braces([&] {
    if (at_clause()) {
      invariants.push_back(clause());
    } else {
      fields.push_back(parameter());
    }
  });
  return arena_.make(Struct{declared, arena_.list(fields), arena_.list(invariants), new_scope()});
}

const Enum* Parser::enumeration() {
  advance();
  const Name declared = take_name();
  std::vector<Name> type_parameters;
  if (at(Kind::LeftBracket)) brackets(Kind::LeftBracket, [&] { type_parameters.push_back(name()); });
  std::vector<Variant> variants;
  braces([&] {
    const Name variant = name("a variant name");
    std::vector<Parameter> fields;
    if (at(Kind::LeftParen)) brackets(Kind::LeftParen, [&] { fields.push_back(variant_field()); });
    variants.push_back({variant, arena_.list(fields)});
  });
  return arena_.make(Enum{declared, arena_.list(type_parameters), arena_.list(variants)});
}

// A lone word in lower case is the field's name, unless it is a built-in type.
Parameter Parser::variant_field() {
  const bool is_alone = peek().kind == Kind::Comma || peek().kind == Kind::RightParen;
  if (at(Kind::Name) && is_alone && text(*at_).front() > 'Z' && !find_builtin_type(text(*at_)))
    return {take_name()};
  Parameter field;
  if (at(Kind::Name) && peek().kind == Kind::Colon) {
    field.name = take_name();
    advance();
  }
  field.type = type();
  return field;
}

const Impl* Parser::impl() {
  advance();
  Impl declared{.type = take_name()};
  if (accept(Kind::For)) declared.trait = std::exchange(declared.type, name("a type name"));
  declared.methods = methods(true);
  return arena_.make(declared);
}

const Resource* Parser::resource(ResourceKind kind) {
  advance();
  const Name declared = take_name();
  expect(Kind::Assign, "`=`");
  return arena_.make(Resource{kind, declared, expression(), new_scope()});
}

const Server* Parser::server() {
  constexpr std::int64_t max_port = 65535;
  advance();
  Server declared{.scope = new_scope()};
  if (at(Kind::Name)) {
    declared.name = take_name();
  } else if (const auto* port = integer()->as<Int>(); port != nullptr && port->value <= max_port) {
    declared.port = port->value;
  } else {
    report(Code::InvalidOption, at_[-1].span, fmt::format("a port is at most {}", max_port));
  }
  declared.routes = routes();
  return arena_.make(declared);
}

List<Route> Parser::routes() {
  std::vector<Route> list;
  braces([&] { list.push_back(route()); });
  return arena_.list(list);
}

Route Parser::route() {
  const Span start = at_->span;
  Route parsed;
  if (accept_keyword("static")) {
    parsed = {.kind = RouteKind::Static, .path = plain_text()};
    expect_keyword("from");
    parsed.folder = plain_text();
  } else if (accept_keyword("cors")) {
    parsed = {.kind = RouteKind::Cors, .value = expression()};
  } else if (accept_keyword("middleware")) {
    parsed = {.kind = RouteKind::Middleware, .value = expression()};
  } else if (accept_keyword("require_auth")) {
    parsed = {.kind = RouteKind::RequireAuth, .path = plain_text()};
  } else if (accept_keyword("group")) {
    parsed = {.kind = RouteKind::Group, .path = plain_text()};
    const List<Route> children = routes();
    parsed.first_child = children.data();
    parsed.child_count = children.size();
  } else {
    parsed.kind = accept_keyword("semantic") ? RouteKind::SemanticRoute : RouteKind::Route;
    expect_keyword("route");
    if (parsed.kind == RouteKind::Route) parsed.method = name("a method such as `GET`");
    parsed.path = plain_text();
    if (!accept_arrow(Kind::FatArrow)) fail_expecting("`=>`");
    parsed.value = expression();
  }
  parsed.span = since(start);
  return parsed;
}

const Job* Parser::job() {
  advance();
  Job declared{.name = take_name(), .settings_scope = new_scope()};
  expect_keyword("on");
  declared.queue = at_->is_string() ? plain_text() : Text{text(*at_), name("a queue name").span};
  std::vector<Argument> settings;
  if (at(Kind::LeftParen)) std::ranges::copy(arguments(), std::back_inserter(settings));
  braces([&] {
    const bool performs = at_keyword("perform");
    if (!performs && !at_keyword("on_failure")) return settings.push_back(property());
    Function handler{.span = at_->span, .kind = FunctionKind::Fn, .name = take_name(), .scope = new_scope()};
    handler.parameters = parameters();
    (performs ? declared.perform : declared.on_failure) = finish_function(handler);
  });
  declared.settings = arena_.list(settings);
  return arena_.make(declared);
}

}  // namespace nexa::ast
