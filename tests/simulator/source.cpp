// Writes a script out as Nexa.

#include <fmt/core.h>

#include <set>

#include "script.h"
#include "support/text.h"

namespace nexa::simulator {
namespace {

constexpr std::string_view tracing = R"(fn step(tag, body) {
    print(tag, "begins")
    errdefer (e) { print(tag, if e == null { "stops" } else { "fails " + e.kind }) }
    value = body()
    print(tag, "gives", value)
    return value
}
)";

constexpr std::string_view looking_up = R"(fn look_up(tag: str) {
    found = std.http.get("http://ledger.test/find/" + tag)
    return if found == "" { null } else { found }
}
)";

constexpr std::string_view reading_tool = R"(@tool("Read the meter", effect: "read")
fn query(tag: str) { return std.http.post("http://ledger.test/meter/" + tag, "").body }
)";

// `settle` is longer than any request takes to land.
constexpr std::string_view reconciled = ", reconcile: look_up, settle: 1";
constexpr std::string_view keyed = R"(, effect: "idempotent")";

std::string booking(std::string_view endpoint, std::string_view tag, std::string_view options = {}) {
  return fmt::format(R"(reply = std.http.post("http://ledger.test/{}", {}{}); )"
                     R"(if reply.status == 400 {{ throw ValueError("rejected") }}; )",
                     endpoint, tag, options);
}

std::string seconds(const Step& step) {
  return fmt::format("{}", step.milliseconds / 1000.0);
}

std::string timeout_option(const Step& step) {
  return step.milliseconds == 0 ? "" : ", timeout: " + seconds(step);
}

// `pattern` is filled with each child's tag.
std::string for_children(const Step& step, std::string_view pattern, std::string_view separator) {
  std::vector<std::string> parts;
  parts.reserve(step.children.size());
  for (const Step& child : step.children) parts.push_back(replace_all(pattern, "$", child.tag()));
  return join(parts, separator);
}

class Writer {
 public:
  std::string write(const Script& script) {
    std::string steps;
    for (const Step* step : script.steps()) {
      if (step->is_gated || (step->parent != nullptr && step->parent->kind == Kind::Agent)) {
        steps += fmt::format("@tool(\"A step\", requires_approval: {}) ", step->is_gated);
      }
      steps += fmt::format("fn {0}() {{ return step(\"{0}\", fn() {{ {1} }}) }}\n", step->tag(), body(*step));
    }
    return fmt::format("{}{}{}flow main {{ return s0() }}\n", tracing, join(declarations_, ""), steps);
  }

 private:
  std::string body(const Step& step) {
    return is_write(step.kind)     ? write_body(step)
           : step.children.empty() ? leaf_body(step)
                                   : branch_body(step);
  }

  std::string write_body(const Step& step) {
    const std::string tag = fmt::format("\"{}\"", step.tag());
    switch (step.kind) {
      case Kind::PlainWrite: return booking("book", tag) + "return reply.body";
      case Kind::KeyedWrite:
        if (step.is_variant) return call_tool("book_keyed", keyed, false, tag);
        return booking("book", tag, ", idempotent: true") + "return reply.body";
      case Kind::ReconciledWrite: return call_tool("book_reconciled", reconciled, false, tag);
      case Kind::DoubtedKeyedWrite: return call_tool("doubt_keyed", keyed, true, tag);
      case Kind::DoubtedReconciledWrite: return call_tool("doubt_reconciled", reconciled, true, tag);
      default: return call_tool("doubt", "", true, tag);
    }
  }

  std::string call_tool(std::string_view name, std::string_view options, bool doubts, std::string_view tag) {
    if (options == reconciled) declarations_.emplace(looking_up);
    declarations_.insert(
        fmt::format("@tool(\"Book\"{})\nfn {}(tag: str) {{\n    {}{}\n    return reply.body\n}}\n", options,
                    name, booking(doubts ? "book-vaguely" : "book", "tag"),
                    doubts ? "\n    if reply.status == 202 { throw ToolOutcomeUnknown(\"vague\") }" : ""));
    return fmt::format("return {}({})", name, tag);
  }

  std::string leaf_body(const Step& step) {
    const std::string tag = step.tag();
    switch (step.kind) {
      case Kind::Read:
        if (!step.is_variant)
          return fmt::format(R"(return std.http.get("http://ledger.test/meter/{}"))", tag);
        declarations_.emplace(reading_tool);
        return fmt::format(R"(return query("{}"))", tag);
      case Kind::Sleep:
        return fmt::format("before = time.time(); sleep_ms({}); return str(time.time() - before >= {})",
                           step.milliseconds, seconds(step));
      case Kind::Count:
        return R"(n = 0; while n < 90 { n += 1; if n % 40 == 0 { print("at", n) } }; return str(n))";
      // What it prints shows at which turn the stop broke in.
      case Kind::Spin: return R"(n = 0; defer print("spun", n); while true { n += 1 })";
      case Kind::Question: return fmt::format(R"(return str(approve("{}"{})))", tag, timeout_option(step));
      case Kind::Signal: return fmt::format(R"(return wait_for("{}"{}))", tag, timeout_option(step));
      default: return R"(throw KeyError("on purpose"))";
    }
  }

  std::string branch_body(const Step& step) {
    const auto pair = [&](std::string_view pattern) {
      return fmt::format(fmt::runtime(pattern), step.children[0].tag(), step.children[1].tag());
    };
    const std::string tags = for_children(step, "$", ", ");
    switch (step.kind) {
      case Kind::Sequence: return "return " + for_children(step, "$()", " + ");
      case Kind::Coin: return pair("return if int(time.time() * 1000) % 2 == 0 {{ {}() }} else {{ {}() }}");
      case Kind::Recover:
        return pair(step.is_variant ? "try {{ return {}() }} catch (e) {{ return {}() }}"
                                    : "return {}() otherwise {{ {}() }}");
      case Kind::Defer: return pair("defer {1}(); return {0}()");
      case Kind::Errdefer: return pair("errdefer {{ {1}() }}; return {0}()");
      case Kind::Parallel:
        if (!step.is_variant) return fmt::format(R"(return "".join(parallel([{}])))", tags);
        return fmt::format(R"(return "".join(parallel_map([{}], fn(f) => f(), limit: 2)))", tags);
      case Kind::Race: return fmt::format("return race([{}])", tags);
      case Kind::Cancel:
        return pair(R"(t = spawn({}); v = {}(); cancel_task(t); return v + (await_task(t) otherwise "-"))");
      case Kind::Channel: return channel_body(step);
      default: return agent_body(step);
    }
  }

  static std::string channel_body(const Step& step) {
    const std::string receipt =
        step.milliseconds == 0
            ? "recv(rx)"
            : fmt::format(R"((recv_timeout(rx, {}) ?? ("~" + recv(rx))))", step.milliseconds);
    return fmt::format("let [tx, rx] = channel(); {}; return {}",
                       for_children(step, R"(spawn(fn() => send(tx, $() otherwise "-")))", "; "),
                       for_children(step, receipt, " + "));
  }

  std::string agent_body(const Step& step) {
    declarations_.insert(fmt::format("agent A{} uses {} {{ prompt: \"Work\"{} }}\n", step.number,
                                     for_children(step, "$", ", "), timeout_option(step)));
    return fmt::format(R"(return A{}.run("{}"))", step.number, step.tag());
  }

  // Only those that are used, since every resume compiles the program again.
  std::set<std::string> declarations_;
};

}  // namespace

std::string Script::source() const {
  return Writer{}.write(*this);
}

}  // namespace nexa::simulator
