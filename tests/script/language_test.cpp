#include "lab.hpp"
#include "script/limits.hpp"
#include "script/program.hpp"

namespace stampede::test {
namespace {

std::string evaluated(const std::string& text) {
    script::Names names;
    const auto expression = script::parse_expression(text, names);
    script::Memory memory{std::vector<script::Variable>(names.size()), script::Prng{1}};
    std::string result;
    script::Evaluator(names, [](script::Value) {})(expression, memory).write(result);
    return result;
}

std::string refusal_of(const std::string& text, PgbenchOptions options = {}) {
    options.scripts.push_back({"s.sql", text});
    return error_of([&] { const Pgbench scenario(options); });
}

std::vector<std::string> statements_in(const std::string& text) {
    std::vector<std::string> statements;
    const script::Program program({.scripts = {{"s.sql", text}}, .protocol = Protocol::prepared});
    for (const auto& command : program.scripts[0].commands) {
        if (command.kind == script::Command::Kind::sql) statements.push_back(command.parameterised.text());
    }
    return statements;
}

std::string times(std::size_t count, const std::string& text) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

} // namespace

TEST_CASE("expressions give the values in pgbench's manual") {
    const std::map<std::string, std::string> expected{
        {"5 / 3", "1"},
        {"-5 % 3", "-2"},
        {"1 # 3 | 4 << 1", "12"},
        {"~1 + 2", "-4"},
        {"int(2.5) + int(3.5)", "6"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"pi()", "3.14159265358979"},
        {"1e15", "1e+15"},
        {"1 / 0.0", "Infinity"},
        {"sqrt(-1)", "NaN"},
        {"NULL AND FALSE", "NULL"},
        {"TRUE OR 1 / 0 = 1", "true"},
        {"CASE WHEN 0 THEN 1 / 0 WHEN 0.5 THEN 2 END", "2"},
        {"NOT 1 + NULL IS NULL", "false"},
        {"greatest(5, 4.5, 3)", "5"},
        {"hash(10, 5432)", "-5817877081768721676"},
        {"hash_fnv1a(10, 5432)", "-7793829335365542153"},
    };
    for (const auto& [text, value] : expected) CHECK_MESSAGE(evaluated(text) == value, text);
}

TEST_CASE("a script error names the file, the line and the cause") {
    const std::map<std::string, std::string> expected{
        {"SELECT 1;\n\\set x 1 +", "s.sql:2: syntax error: expected a value before the end"},
        {"\n\n\\set x 1;", "s.sql:3: syntax error: expected an operator, not \";\""},
        {"\\set x 1 + \\\n 2\n\\set y rand(1)", "s.sql:3: unknown function \"rand\""},
        {"\\set x random(1)", "s.sql:1: wrong number of arguments for random()"},
        {"\\set x 1 < 2 < 3", "cannot be chained"},
        {"\\set x 9223372036854775808", "out of range for type bigint"},
        {"\\set x 1e999", "out of range for type double"},
        {"\\set x 9223372036854775807 + 1", "s.sql:1: bigint add out of range"},
        {"\\set x random(2, 1)", "s.sql:1: empty range"},
        {"\\set x random_gaussian(1, 9, 1)", "at least 2"},
        {"\\set x 1 + true", "cannot coerce boolean to int"},
        {"\\set 1x 1", "invalid variable name"},
        {"-- note\n\\set x :warehouse", "s.sql:2: variable :warehouse is not set\n  define it with \\set or -D"},
        {"\\set x :x + 1", "variable :x is not set"},
        {"SELECT 1;\n\nSELECT :id;", "s.sql:3: variable :id is not set"},
        {"SELECT 1 AS a \\gset p_\n\\sleep :a", "s.sql:2: variable :a is not set"},
        {"\\echo hello", "s.sql:1: unknown command \\echo"},
        {"\\sleep 1.5", "unknown time unit"},
        {"\\sleep", "invalid sleep time"},
        {"\\sleep 1 ms now", "unexpected argument \"now\""},
        {"\\setshell x", "missing argument"},
        {"\\set x 1\n\\gset", "s.sql:2: \\gset must follow an SQL command"},
        {"\\if 1\n\\if 2\n\\endif", "s.sql:1: \\if without a matching \\endif"},
        {"\\if 1\n\\else\n\\elif 2\n\\endif", "s.sql:3: \\elif after \\else"},
        {"\\endif", "\\endif without a matching \\if"},
        {"SELECT 1;\nSELECT 'a;\nSELECT 2;", "s.sql:2: the quote that starts with 'a; is not closed"},
        {"SELECT (1;\nSELECT 2;", "s.sql:1: a parenthesis"},
        {"SELECT 1;\nBEGIN;\nROLLBACK TO a;", "s.sql:2: the script ends without completing"},
        {"\\startpipeline\n\\endpipeline", "s.sql:1: cannot use pipeline mode with the simple"},
        {"-- nothing\n", "has no commands"},
        {std::string("S\0E\0", 4), "UTF-16"},
    };
    for (const auto& [text, message] : expected) CHECK(contains(refusal_of(text), message));

    const PgbenchOptions prepared{.protocol = Protocol::prepared};
    CHECK(contains(refusal_of("\\startpipeline\nSELECT 1 \\gset\n\\endpipeline", prepared), "s.sql:2: \\gset and"));
    CHECK(contains(refusal_of("\\startpipeline\nSELECT 1;", prepared), "with pipeline open"));
    CHECK(contains(refusal_of("\\syncpipeline", prepared), "not in pipeline mode"));
}

TEST_CASE("what only might fail is not refused") {
    for (const char* text : {
             "\\if :client_id < 0\n\\set x :unset\n\\endif",
             "\\set x CASE WHEN :scale > 0 THEN 1 ELSE :unset END",
             "\\set x 1 / random(0, 1)",
             "SELECT 1 AS a \\gset\nSELECT :a;",
             "SELECT to_char(now(), 'HH24:MI'), 1::int; -- see:this",
             "SELECT a[1:n] FROM t;",
             "BEGIN;\n\\if :scale\nCOMMIT;\n\\endif",
         }) {
        CHECK_MESSAGE(refusal_of(text).empty(), text);
    }
    CHECK(refusal_of("\\set y :x", {.scripts = {{"other.sql", "\\set x 1"}}}).empty());
    CHECK(refusal_of("\\set y :x", {.variables = {{"x", "1"}}}).empty());
}

TEST_CASE("SQL is cut where psql cuts it") {
    using Texts = std::vector<std::string>;
    CHECK(statements_in("-- a;\n SELECT ';', \"a;\", $x$;$x$, E'\\';' /* ; */; SELECT 2") ==
          Texts{"SELECT ';', \"a;\", $x$;$x$, E'\\';' /* ; */;", "SELECT 2"});
    CHECK(statements_in("SELECT 1 \\; SELECT 2;;") == Texts{"SELECT 1 ; SELECT 2;", ";"});
    CHECK(statements_in("SELECT :scale::text, ':scale', a:::b;") == Texts{"SELECT $1::text, '$2', a:::b;"});
    CHECK(statements_in("CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END; END;")
              .size() == 2);
    CHECK(statements_in("\\set a 1 + \\\r 2\r-- note\rSELECT\r:a;\r") == Texts{"SELECT\n$1;"});
    CHECK(statements_in("\xEF\xBB\xBF\\SET a 1 + \\\r\n 2\r\n\r\nSELECT\r\n:a;\r\n") == Texts{"SELECT\n$1;"});
}

TEST_CASE("size and nesting have limits, and work up to them") {
    using namespace script;
    CHECK(evaluated(times(max_nesting, "(") + "1" + times(max_nesting, ")")) == "1");
    CHECK(evaluated("0" + times(40'000, "+1")) == "40000");
    for (const char* opening : {"(", "-", "NOT ", "abs(", "CASE WHEN "}) {
        CHECK(contains(refusal_of("\\set x " + times(100'000, opening)), "s.sql:1: nested deeper than the limit"));
    }
    CHECK(contains(refusal_of("\\set x 0" + times(max_steps, "+1")), "longer than the limit"));
    CHECK(refusal_of(times(max_nesting, "\\if 1\n") + times(max_nesting, "\\endif\n")).empty());
    CHECK(contains(refusal_of(times(max_nesting + 1, "\\if 1\n")), "s.sql:257: \\if is nested deeper"));
    CHECK(contains(refusal_of(times(max_commands + 1, ";")), "more than the limit of 100000 commands"));
    CHECK(contains(refusal_of("SELECT " + times(max_parameters + 1, ":a,")), "uses of variables"));
    CHECK(contains(refusal_of(std::string(max_script_bytes + 1, ' ')), "larger than the limit of 16 MB"));
    CHECK(contains(error_of([] { Script::read("/dev/zero"); }), "larger than the limit of 16 MB"));
}

TEST_CASE("a fault that an editor does not show is named") {
    CHECK(contains(refusal_of("\\set n\xC2\xA0-1\nSELECT 1;"), "s.sql:1: this command holds a no-break space"));
    CHECK(contains(refusal_of("\\set n 1 + \\ \n 2\nSELECT 1;"), "not even a space"));
}

} // namespace stampede::test
