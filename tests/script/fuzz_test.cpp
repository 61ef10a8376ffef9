#include "lab.hpp"
#include "script/program.hpp"

#include <array>

namespace stampede::test {
namespace {

const std::string fuzz_seed = R"(-- a comment
\set a random_zipfian(1, 10 * :scale, 1.5) + CASE WHEN :client_id > 2 OR NOT true THEN -1 ELSE hash(3) % 7 END
\if :a IS NOT NULL AND least(:a, 2.5e1) >= ~1 << 2
SELECT ':a', $q$ ; $q$, E'\'', (1)::int /* c */ AS b \; SELECT :a \gset p_
\elif permute(:a, 10) = 3
\sleep 1 ms
\else
\setshell s echo :a ::b \
  more
\endif
\startpipeline
BEGIN; UPDATE t SET x = :a; END;
\syncpipeline
\endpipeline
)";

std::string mutated(std::string text, Random& random) {
    constexpr std::array pieces{"\\",       "\\\n",      "\n",       "(",    ")",     "'",   "$$",
                                "/*",       ":",         ";",        "\\;",  "-",     "0",   "9223372036854775807",
                                "1e308",    " NULL ",    " END ",    " OR ", " > ",   ",",   "\\if 1\n",
                                "\\else\n", "\\endif\n", "\\gset\n", "\xff", "0.0/0", "\r\n"};
    for (auto edits = 1 + random.below(3); edits > 0; --edits) {
        const std::size_t at = random.below(text.size() + 1);
        switch (random.below(4)) {
        case 0: text.erase(at, random.below(12)); break;
        case 1: text.insert(at, pieces[random.below(pieces.size())]); break;
        case 2: text.insert(at, text.substr(random.below(text.size() + 1), random.below(30))); break;
        default: text.insert(at, 1, static_cast<char>(1 + random.below(255)));
        }
    }
    return text;
}

/// Whether every jump goes forward, to a command that can run. Also evaluates every expression.
bool sound(const script::Program& program) {
    using Kind = script::Command::Kind;
    const auto& commands = program.scripts[0].commands;
    const auto reachable = [&](std::size_t from, std::size_t to) {
        return to > from &&
               (to == commands.size() || (commands.at(to).kind != Kind::else_ && commands.at(to).kind != Kind::endif));
    };
    script::Evaluator evaluate(program.names, [](script::Value) {});
    script::Memory memory{std::vector<script::Variable>(program.names.size()), script::Prng{1}};
    for (auto& variable : memory.variables) variable.set_text("3");
    for (std::size_t i = 0; i < commands.size(); ++i) {
        const bool branches = commands[i].kind == Kind::if_ || commands[i].kind == Kind::elif;
        if (!reachable(i, commands[i].next) || (branches && !reachable(i, commands[i].otherwise))) return false;
        if (!commands[i].expression.empty()) error_of([&] { evaluate(commands[i].expression, memory); });
    }
    return true;
}

} // namespace

TEST_CASE("a mangled script is parsed soundly, or refused with its place") {
    Random random{3};
    int accepted = 0;
    constexpr int rounds = 3000;
    for (int round = 0; round < rounds; ++round) {
        const std::string text = mutated(fuzz_seed, random);
        CAPTURE(text);
        const std::string refusal = error_of([&] {
            const script::Program program({.scripts = {{"f.sql", text}}, .protocol = Protocol::extended});
            REQUIRE(sound(program));
            ++accepted;
        });
        REQUIRE((refusal.empty() || refusal.starts_with("f.sql:")));
    }
    CHECK(accepted > rounds / 20);
    CHECK(accepted < rounds - rounds / 20);
}

} // namespace stampede::test
