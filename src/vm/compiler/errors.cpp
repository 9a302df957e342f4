#include "vm/compiler/compiler.h"

namespace nexa::vm {

void Compiler::open_cleanup(const std::function<void(Register pending)>& write, bool sees_returned_err) {
  const Cleanup cleanup{code_.new_target(), code_.allocate(2), code_.handler(), sees_returned_err};
  const Register way_back = cleanup.pending + 1;
  const Target on_failure = code_.new_target();
  const Target past = code_.new_target();
  code_.jump(past);

  code_.place(on_failure);
  code_.jump(Op::RunCleanup, {.a = way_back}, true, cleanup.code);
  code_.emit(Op::Raise, {.a = consumed(cleanup.pending)});

  code_.place(cleanup.code);
  {
    const auto handlers = code_.under(code_.add_handler(Handler::Kind::Suppress, cleanup.pending));
    const auto temporaries = code_.temporaries();
    const Conditional conditional{*this};
    write(cleanup.pending);
  }
  code_.emit(Op::EndCleanup, {.a = way_back});

  code_.place(past);
  code_.set_handler(code_.add_handler(Handler::Kind::Cleanup, cleanup.pending, on_failure));
  cleanups_.push_back(cleanup);
}

void Compiler::close_cleanups(std::size_t count_to_keep) {
  for (; cleanups_.size() > count_to_keep; cleanups_.pop_back()) {
    const Cleanup& cleanup = cleanups_.back();
    code_.set_handler(cleanup.outer_handler);
    code_.jump(Op::RunCleanup, {.a = static_cast<Register>(cleanup.pending + 1)}, true, cleanup.code);
  }
}

void Compiler::run_cleanups(std::size_t first, std::size_t end, std::optional<Register> returned) {
  for (std::size_t index = end; index-- > first;) {
    const Cleanup cleanup = cleanups_[index];
    // The subroutine needs the registers above its own.
    code_.clear(cleanup.pending, code_.top());
    if (returned && cleanup.sees_returned_err) {
      const Target succeeded = code_.new_target();
      branch_on_tags(*returned, tags(Tag::Err), false, succeeded);
      move(*returned, cleanup.pending);
      code_.place(succeeded);
    }
    code_.jump(Op::RunCleanup, {.a = static_cast<Register>(cleanup.pending + 1)}, true, cleanup.code);
  }
}

void Compiler::compile(const ast::Defer& node) {
  if (!node.only_on_error) return open_cleanup([&](Register /*pending*/) { block(node.body); });
  const auto write = [&](Register pending) {
    const Target skip = code_.new_target();
    const Register payload = code_.allocate();
    branch_on_tags(pending, tags(Tag::Error, Tag::Err), false, skip);
    call_helper("$errdefer", {pending, question_ ? Input{*question_} : Value{}}, payload);
    branch_on_tags(payload, tags(Tag::Unset), true, skip);
    with_binder(node.binder, payload, [&] { block(node.body); });
    code_.clear(payload, payload + 1);
    code_.place(skip);
  };
  open_cleanup(write, true);
}

void Compiler::guard(const std::function<void()>& body, const std::function<void(Register error)>& handler) {
  const auto temporaries = code_.temporaries();
  const Register error = code_.allocate();
  const Target caught = code_.new_target();
  const Target done = code_.new_target();
  {
    const auto handlers = code_.under(code_.add_handler(Handler::Kind::Catch, error, caught));
    const Conditional conditional{*this};
    body();
  }
  code_.jump(done);
  code_.place(caught);
  const Conditional conditional{*this};
  handler(error);
  code_.clear(error, error + 1);
  code_.place(done);
}

void Compiler::handling(Register error, const std::function<void()>& handler) {
  const auto handlers = code_.under(code_.add_handler(Handler::Kind::Cause, error));
  const Conditional conditional{*this};
  handled_.push_back(error);
  handler();
  handled_.pop_back();
}

void Compiler::compile(const ast::Try& node) {
  const std::size_t cleanup_count = cleanups_.size();
  if (node.finally != nullptr) open_cleanup([&](Register /*pending*/) { block(*node.finally); });
  if (const ast::Expr* limit = ast::find_argument(node.options, "attempts")) {
    attempts(node, *limit);
  } else if (node.catches.empty()) {
    block(node.body);
  } else {
    guard([&] { block(node.body); }, [&](Register error) { catch_branches(node.catches, error); });
  }
  close_cleanups(cleanup_count);
}

// Raises the error again if no branch takes it.
void Compiler::catch_branches(ast::List<ast::Catch> branches, Register error) {
  const Target done = code_.new_target();
  for (const ast::Catch& each : branches) {
    const Target taken = code_.new_target();
    const Target next = code_.new_target();
    for (const ast::Name& kind : each.binder.kinds) branch_on_kind(error, kind, true, taken);
    if (!each.binder.kinds.empty()) code_.jump(next);
    code_.place(taken);
    handling(error, [&] { with_binder(each.binder, error, [&] { block(each.body); }); });
    code_.jump(done);
    code_.place(next);
  }
  code_.emit(Op::Raise, {.a = consumed(error)});
  code_.place(done);
}

// Each attempt is a pass of a loop, though not one that `break` leaves.
void Compiler::attempts(const ast::Try& node, const ast::Expr& limit) {
  const Target body = code_.new_target();
  const Target again = code_.new_target();
  const Target done = code_.new_target();
  const Register most = code_.allocate();
  call_helper("$count", {&limit, Value{"attempts"}, Value{1}}, most);
  const Register count = push(Value{0});
  code_.jump(again);

  code_.place(body);
  code_.emit(Op::AddInt, {.a = count, .b = count, .d = 1});
  bind(slot_of(node.attempt), count);
  const auto attempt = [&] {
    block(node.body);
    code_.jump(done);
  };
  guard(attempt, [&](Register error) {
    const Target not_last = code_.new_target();
    code_.jump(Op::JumpIfLess, {.a = count, .b = most}, true, not_last);
    code_.emit(Op::Raise, {.a = consumed(error)});
    code_.place(not_last);
    if (!node.catches.empty()) catch_branches(node.catches, error);
  });
  code_.place(again);
  code_.jump(body);
  code_.place(done);
}

void Compiler::compile(const ast::Throw& node) {
  if (node.value == nullptr && handled_.empty()) {
    return raise_error(kinds::runtime, Value{"there is no error to throw again"});
  }
  code_.emit(Op::Throw, {.a = node.value != nullptr ? operand(*node.value) : handled_.back()});
}

void Compiler::unwrap(Register outcome) {
  code_.emit(Op::Unwrap,
             {.a = outcome, .b = question_.value_or(0), .flags = question_ ? flag::record : std::uint8_t{0}});
}

void Compiler::compile(const ast::Propagate& node, Register result) {
  {
    const auto handlers = code_.under(code_.add_question_handler(question_));
    evaluate(*node.operand, result);
  }
  unwrap(result);
}

// In a function that is declared to return a Result or an Option.
void Compiler::hold_own_failures(const std::function<void()>& body) {
  if (!question_ || !holds_failures()) return body();
  guard(body, [&](Register error) {
    const Target held = code_.new_target();
    const Register outcome = code_.allocate();
    const bool as_option = chunk_.info.result_type->kind == Type::Kind::Option;
    call_helper("$question.held", {error, *question_, Value{as_option}}, outcome);
    branch_on_tags(outcome, tags(Tag::Null), false, held);
    code_.emit(Op::Raise, {.a = consumed(error)});
    code_.place(held);
    code_.emit(Op::Return, {.a = outcome, .c = code_.top()});
  });
}

void Compiler::compile(const ast::Otherwise& node, Register result) {
  const Register payload = code_.allocate();
  const Target failed = code_.new_target();
  const Target settled = code_.new_target();
  const Target done = code_.new_target();
  {
    const auto handlers = code_.under(code_.add_handler(Handler::Kind::Catch, payload, failed));
    const Conditional conditional{*this};
    evaluate(*node.value, result);
  }
  branch_on_tags(result, tags(Tag::Err, Tag::None), false, settled);
  code_.emit(Op::GetPart, {.a = payload, .b = consumed(result)});

  code_.place(failed);
  handling(payload, [&] { recover(node, payload, result); });
  code_.clear(payload, payload + 1);
  branch_on_tags(result, tags(Tag::None), true, done);
  code_.place(settled);
  unwrap(result);
  code_.place(done);
}

void Compiler::recover(const ast::Otherwise& node, Register payload, Register result) {
  if (node.block != nullptr) return with_binder(node.binder, payload, [&] { block(*node.block, result); });
  evaluate(*node.handler, result);
  const Target done = code_.new_target();
  branch_on_tags(result, tags(Tag::Function, Tag::Handle), false, done);
  run_if_agent(result, [&](Register input) { call_helper("$text", {payload}, input); }, done);
  call_helper("$recover", {consumed(result), payload}, result);
  code_.place(done);
}

void Compiler::fallback(const ast::Binary& binary, Register result) {
  guard([&] { evaluate(*binary.left, result); },
        [&](Register error) { handling(error, [&] { evaluate(*binary.right, result); }); });
}

}  // namespace nexa::vm
