#include "format/format.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <vector>

#include "format/parsed_file.h"
#include "properties.h"
#include "support/text.h"

namespace nexa::format {
namespace {

std::string formatted(const std::string& text) {
  EXPECT_STREQ(find_broken_promise(text), nullptr);
  return format_source("main.nx", text).text;
}

TEST(Format, SpacesFollowTheGrammar) {
  const auto cases = std::to_array<std::pair<const char*, const char*>>({
      {"x=-a*( b+1 )-f (c ,k :-1) [0] .d ?", "x = -a * (b + 1) - f(c, k: -1)[0].d?"},
      {"x=xs[ 1 : -1 ]+xs[ ::2]+xs[a: :b]", "x = xs[1:-1] + xs[::2] + xs[a: :b]"},
      {"x={ a:1,b:P{c:{ }} }", "x = {a: 1, b: P { c: {} }}"},
      {"fn f (a:list <list< int>>,b:dict [str,int] ?=null)->int{a<b}",
       "fn f(a: list<list<int>>, b: dict[str, int]? = null) -> int { a < b }"},
      {"let(a,[b,.. c],{ d })=e", "let (a, [b, ..c], {d}) = e"},
      {"try{f()}catch(e:A|B){throw(e)}", "try { f() } catch (e: A | B) { throw (e) }"},
      {"x=f()otherwise(e){! e}", "x = f() otherwise (e) { !e }"},
      {"f(a=1,b =2,c= -3)", "f(a=1, b = 2, c=-3)"},
      {"x=y??A:B", "x = y ?? A : B"},
      {"x=- -y? ?", "x = - -y? ?"},
      {"@ tool ('a')fn f(){python!\"\"\"a  =  1\"\"\"}", "@tool('a') fn f() { python! \"\"\"a  =  1\"\"\" }"},
      {"print(  \"#{a+b}  c\"  ,match(x))", "print(\"#{a+b}  c\", match(x))"},
      {"f( /* a */1/* b */ ,2)//c", "f(/* a */ 1 /* b */, 2) //c"},
  });
  for (const auto& [given, wanted] : cases) EXPECT_EQ(formatted(given), std::string(wanted) + "\n");
}

TEST(Format, IndentationIsRebuilt) {
  const std::string wanted = R"(@timeout(seconds: 3)
agent Clerk
    uses find,
    refund
{
    prompt: "Be brief."
        + more
    model: [
        "a",
        // The spare one.
        "b"
    ]
}

fn total(orders,
         tax): int
    requires tax > 0
{
    if tax > 1
        and tax < 9 {
        sums = orders
            .map(fn(order) {
                order.cents
            })
            |> sorted
        // Nothing more.
    }
    else {
        x = (a
             + b)
        -x
    }
    assert tax,
        "no tax"
    f()
        otherwise {
            match x {
                -1 => {
                    0
                }
            }
        }
}
)";
  std::vector<std::string_view> lines = split(wanted, "\n");
  std::ranges::transform(lines, lines.begin(), trim);
  EXPECT_EQ(formatted(join(lines, "\n")), wanted);
  EXPECT_EQ(formatted(join(lines, "\n\t\t ")), wanted);
}

TEST(Format, BlankLinesAreAtMostOneAndNotAtTheEdgesOfABlock) {
  EXPECT_EQ(formatted("\n\nflow main {\n\na\n\n\n\nb\n\n}\n\n\n"), "flow main {\n    a\n\n    b\n}\n");
  EXPECT_EQ(formatted(" \n"), "");
}

TEST(Format, AlignedCommentsStayAligned) {
  EXPECT_EQ(formatted("a=\"é\"      // one\nlonger=22  // two\nb=3        /* three */\nc = d // 2\n"),
            "a = \"é\"      // one\nlonger = 22  // two\nb = 3 /* three */\nc = d // 2\n");
}

TEST(Format, AFileKeepsItsMarkAndLineEnds) {
  EXPECT_EQ(formatted("\xEF\xBB\xBFif a {// b\r\nc\n}"), "\xEF\xBB\xBFif a { // b\r\n    c\r\n}\r\n");
  EXPECT_EQ(formatted("#!/usr/bin/env nexa\rx=1\r"), "#!/usr/bin/env nexa\nx = 1\n");
}

TEST(Format, VerificationSeesAnotherTreeOverTheSameTokens) {
  const auto is_same = [](const char* one, const char* other) {
    return is_same_program(ParsedFile("a.nx", one), ParsedFile("b.nx", other));
  };
  EXPECT_TRUE(is_same("a\n- b", "a\n    -  b\n"));
  EXPECT_FALSE(is_same("a\n- b", "a\n-b"));
  EXPECT_FALSE(is_same("return a", "return\na"));
  EXPECT_FALSE(is_same("a // b", "a"));
}

std::vector<std::string> sample_programs() {
  std::vector<std::string> programs;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(NEXA_TESTS_FOLDER)) {
    if (entry.path().extension() != ".nx" || entry.file_size() > 4000) continue;
    std::ifstream file(entry.path());
    programs.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  std::ranges::sort(programs);
  return programs;
}

// Puts other white space, comments and tokens between some of the tokens.
std::string disturb(const std::string& program, std::mt19937& random) {
  static constexpr auto fillers = std::to_array<std::string_view>(
      {"",  "",  " ", "\t  ", "\n", "\r\n", "\n\n\n", "/**/", "/* a\n b */", "// c\n",          "   // d\n",
       ";", "?", "-", " - ",  "!",  "(a)",  "[:]",    ".b",   "\n-1",        "\notherwise (e)", " .5"});
  const ParsedFile parsed("main.nx", program);
  std::string text;
  std::size_t done = 0;
  for (const Token& token : parsed.lexed.tokens) {
    const std::size_t begin = token.span.begin - parsed.file.base;
    const bool is_disturbed = random() % parsed.lexed.tokens.size() < 4;
    text += is_disturbed ? fillers.at(random() % fillers.size()) : program.substr(done, begin - done);
    text += parsed.text(token.span);
    done = begin + token.span.size();
  }
  return text;
}

TEST(Format, KeepsItsPromisesForDisturbedPrograms) {
  const char* wanted_rounds = std::getenv("NEXA_FORMAT_ROUNDS");
  const int rounds = wanted_rounds == nullptr ? 1 : std::stoi(wanted_rounds);
  const std::vector<std::string> programs = sample_programs();
  ASSERT_GT(programs.size(), 100U);
  std::mt19937 random(7);
  for (int round = 0; round < rounds; ++round) {
    for (const std::string& program : programs) {
      const std::string text = disturb(program, random);
      ASSERT_STREQ(find_broken_promise(text), nullptr) << text;
    }
  }
}

}  // namespace
}  // namespace nexa::format
