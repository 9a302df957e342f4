#include "syntax/parser.h"

namespace nexa::ast {

std::vector<Text> Parser::outline() {
  std::vector<Text> includes;
  while (!at(Kind::End)) {
    if (at_declaration("agent")) context_.agent_names.insert(text(peek()));
    if (is_name(*at_, "include") && peek().is_string()) {
      advance();
      includes.push_back(plain_text());
    } else {
      at_ = &after(*at_);
    }
  }
  return includes;
}

File Parser::file() {
  File parsed;
  std::vector<Text> includes;
  std::vector<Decl> declarations;
  std::vector<const Stmt*> statements;
  if (is_name(*at_, "language") && peek().is_string()) at_ += 2;
  items_until(&tokens_.tokens.back(), [&] {
    if (is_name(*at_, "include") && peek().is_string()) {
      advance();
      includes.push_back(plain_text());
    } else if (is_name(*at_, "use") && is_name(peek(), "config")) {
      at_ += 2;
      const Name config = name("the name of a config block");
      if (parsed.config.empty()) parsed.config = config;
    } else if (const std::optional<Decl> declared = declaration()) {
      declarations.push_back(*declared);
    } else {
      statements.push_back(statement());
    }
  });
  parsed.includes = arena_.list(includes);
  parsed.declarations = arena_.list(declarations);
  parsed.statements = arena_.list(statements);
  return parsed;
}

bool Parser::at_declaration(std::string_view keyword) const {
  return is_name(*at_, keyword) && peek().kind == Kind::Name && !peek().starts_line;
}

bool Parser::at_function() const {
  if (peek().kind != Kind::Name) return false;
  return at_declaration("fn") || at_declaration("flow") || at_declaration("def") || at_declaration("func") ||
         at_declaration("function");
}

std::optional<Decl> Parser::declaration() {
  const Span start = at_->span;
  const auto made = [&](const auto* node) { return Decl{{since(start), node}}; };
  const List<Decorator> decorated = decorators();
  if (at_function()) return made(function(decorated));
  if (at_declaration("agent")) return made(agent(decorated));
  if (!decorated.empty()) fail_expecting("a function or agent after the decorator");

  if (at_declaration("protocol")) return made(protocol());
  if (at_declaration("type")) return made(alias());
  if (at_declaration("struct")) return made(structure());
  if (at_declaration("enum")) return made(enumeration());
  if (at_declaration("impl")) return made(impl());
  if (at_declaration("db")) return made(resource(ResourceKind::Db));
  if (at_declaration("kv")) return made(resource(ResourceKind::Kv));
  if (at_declaration("auth")) return made(resource(ResourceKind::Auth));
  if (at_declaration("job")) return made(job());
  if (at_declaration("server") || (is_name(*at_, "server") && peek().kind == Kind::Int))
    return made(server());
  if (at_declaration("trait")) {
    advance();
    return made(arena_.make(Trait{take_name(), methods(false)}));
  }
  if (at_declaration("tool")) {
    advance();
    return made(arena_.make(Tool{take_name(), properties(), new_scope()}));
  }
  if (is_name(*at_, "test") && peek().is_string()) {
    advance();
    return made(arena_.make(Test{plain_text(), block(), new_scope()}));
  }
  return std::nullopt;
}

List<Decorator> Parser::decorators() {
  const ModeChange change(mode_);
  mode_.interpolates = false;
  std::vector<Decorator> list;
  while (accept(Kind::At)) {
    const Name decorator = name("a decorator name");
    list.push_back({decorator, at(Kind::LeftParen) ? arguments() : Arguments()});
  }
  return arena_.list(list);
}

const Function* Parser::function(List<Decorator> decorators) {
  Function declared = signature();
  declared.decorators = decorators;
  if (!decorators.empty()) declared.settings_scope = new_scope();
  return finish_function(declared);
}

Function Parser::signature() {
  Function declared{.span = at_->span, .kind = FunctionKind::Fn, .scope = new_scope()};
  if (is_name(*at_, "flow")) {
    declared.kind = FunctionKind::Flow;
  } else if (!is_name(*at_, "fn")) {
    report_foreign_word();
  }
  advance();
  declared.name = name();
  if (at(Kind::LeftParen)) declared.parameters = parameters();
  declared.return_type = return_type();
  return declared;
}

// Reads the clauses and the body.
const Function* Parser::finish_function(Function function) {
  std::vector<Clause> clauses;
  while (at_clause()) clauses.push_back(clause());
  function.body = block();
  List<const Stmt*>& statements = function.body.statements;
  for (; !statements.empty() && statements.front()->as<Clause>() != nullptr;
       statements = statements.subspan(1)) {
    clauses.push_back(*statements.front()->as<Clause>());
  }
  function.clauses = arena_.list(clauses);
  function.span = since(function.span);
  return arena_.make(function);
}

const Type* Parser::return_type() {
  if (at(Kind::Colon) && peek().starts_line) fail_expecting("`{`");
  return accept(Kind::Colon) || accept_arrow(Kind::Arrow) ? type() : nullptr;
}

List<Parameter> Parser::parameters() {
  std::vector<Parameter> list;
  brackets(Kind::LeftParen, [&] { list.push_back(parameter()); });
  return arena_.list(list);
}

Parameter Parser::parameter() {
  Parameter parsed{.name = name()};
  if (accept(Kind::Colon)) parsed.type = type();
  if (accept(Kind::Assign)) parsed.default_value = expression();
  return parsed;
}

List<const Function*> Parser::methods(bool need_bodies) {
  std::vector<const Function*> list;
  braces([&] {
    if (!at_function()) fail_expecting("`fn`");
    Function method = signature();
    method.kind = FunctionKind::Method;
    if (method.parameters.empty() || method.parameters.front().name.text != "self") {
      std::vector<Parameter> with_self{{.name = make_name("self", method.name.span)}};
      with_self.insert(with_self.end(), method.parameters.begin(), method.parameters.end());
      method.parameters = arena_.list(with_self);
    }
    method.has_body = need_bodies || at(Kind::LeftBrace) || at_clause();
    method.span = since(method.span);
    list.push_back(method.has_body ? finish_function(method) : arena_.make(method));
  });
  return arena_.list(list);
}

Argument Parser::property() {
  const ModeChange change(mode_);
  mode_.interpolates = false;
  const Name key = word("a property name");
  if (!accept(Kind::Colon)) accept(Kind::Assign);
  return {key, property_value()};
}

Arguments Parser::properties() {
  std::vector<Argument> list;
  braces([&] { list.push_back(property()); });
  return arena_.list(list);
}

const Expr* Parser::property_value() {
  const auto is_label = [](const Token& token) {
    return token.is_word() && after(token).kind == Kind::Colon;
  };
  bool has_label = false;
  if (at(Kind::LeftBracket)) {
    for (const Token* token = at_ + 1; token < at_ + at_->link; token = &after(*token))
      has_label |= is_label(*token);
  }
  if (!has_label) return expression();

  const Span start = at_->span;
  std::vector<Argument> items;
  brackets(Kind::LeftBracket, [&] {
    const Name label = is_label(*at_) ? take_name() : Name();
    if (!label.empty()) advance();
    items.push_back({label, expression()});
  });
  return make_expr(start, LabelledList{arena_.list(items)});
}

const Agent* Parser::agent(List<Decorator> decorators) {
  advance();
  Agent declared{.name = take_name(),
                 .decorators = decorators,
                 .settings_scope = new_scope(),
                 .clauses_scope = new_scope()};
  std::vector<Use> used;
  std::vector<Clause> clauses;
  const auto accept_uses_or_clause = [&] {
    if (at_clause()) {
      clauses.push_back(clause());
    } else if (is_name(*at_, "uses")) {
      declared.has_uses = true;
      uses(used);
    } else {
      return false;
    }
    return true;
  };

  while (!at(Kind::LeftBrace)) {
    if (accept_arrow(Kind::Arrow)) {
      type();
    } else if (accept_keyword("implements")) {
      declared.implements = name("a protocol name");
    } else if (!accept_uses_or_clause()) {
      fail_expecting("`{`");
    }
  }

  std::vector<const Stmt*> lets;
  std::vector<Argument> settings;
  std::vector<const Function*> functions;
  braces([&] {
    if (accept_uses_or_clause()) return;
    if (is_name(*at_, "context") && (peek().kind == Kind::LeftBrace || peek(2).kind == Kind::LeftBrace)) {
      advance();
      accept(Kind::Colon);
      declared.has_context = true;
      declared.context = properties();
    } else if (at_function()) {
      functions.push_back(function());
    } else if (at_keyword("let")) {
      lets.push_back(let());
    } else {
      settings.push_back(property());
    }
  });
  declared.uses = arena_.list(used);
  declared.clauses = arena_.list(clauses);
  declared.lets = arena_.list(lets);
  declared.properties = arena_.list(settings);
  declared.functions = arena_.list(functions);
  return arena_.make(declared);
}

void Parser::uses(std::vector<Use>& list) {
  advance();
  accept(Kind::Colon);
  if (at(Kind::LeftBracket)) {
    brackets(Kind::LeftBracket, [&] { list.push_back(use()); });
    return;
  }
  const auto leads_to_use = [&] {
    const Token& next = peek();
    const Token& beyond = peek(2);
    if (next.is_string() || is_name(next, "mcp")) return true;
    const bool is_property = beyond.kind == Kind::Colon || beyond.kind == Kind::Assign ||
                             (beyond.is_literal() && !beyond.starts_line) ||
                             (is_name(next, "context") && beyond.kind == Kind::LeftBrace) ||
                             is_name(next, "fn") || is_name(next, "flow") || is_name(next, "let") ||
                             is_name(next, "requires") || is_name(next, "ensures") || is_name(next, "uses");
    return next.kind == Kind::Name && !is_property;
  };
  list.push_back(use());
  while (at(Kind::Comma) && leads_to_use()) {
    advance();
    list.push_back(use());
  }
}

Use Parser::use() {
  if (is_name(*at_, "mcp") && peek().kind == Kind::Colon) {
    at_ += 2;
    return {UseKind::Mcp, plain_text()};
  }
  if (at_->is_string()) {
    const Text target = plain_text();
    const bool is_file =
        target.value.find_first_of("./") != std::string_view::npos && !target.value.starts_with("std.");
    return {is_file ? UseKind::File : UseKind::Name, target};
  }
  const Span start = at_->span;
  std::string path(name("a tool name").text);
  while (accept(Kind::Dot)) path.append(".").append(word().text);
  return {UseKind::Name, {arena_.text(path), since(start)}};
}

}  // namespace nexa::ast
