#include "lab.hpp"
#include "script/expression.hpp"

#include <fmt/core.h>

#include <algorithm>

// The installed pgbench says what is right.
namespace stampede::test {
namespace {

/// Fills each `?` of a random form with a smaller expression, in no parentheses, so that precedence decides.
std::string random_expression(Random& random, int depth) { // NOLINT(misc-no-recursion)
    static const std::vector<std::string> leaves{"0",
                                                 "1",
                                                 "2",
                                                 "7",
                                                 "63",
                                                 "1000003",
                                                 "2.5",
                                                 ".5e1",
                                                 "1e-7",
                                                 "NULL",
                                                 "true",
                                                 "False",
                                                 "4611686018427387904",
                                                 "pi()",
                                                 "random(-9, 9)",
                                                 ":scale"};
    static const std::vector<std::string> forms{"? + ?",
                                                "? - ?",
                                                "? * ?",
                                                "? / ?",
                                                "? % ?",
                                                "? & ?",
                                                "? | ?",
                                                "? # ?",
                                                "? << ?",
                                                "? >> ?",
                                                "? = ?",
                                                "? <> ?",
                                                "? != ?",
                                                "? < ?",
                                                "? <= ?",
                                                "? > ?",
                                                "? >= ?",
                                                "? AND ?",
                                                "? or ?",
                                                "NOT ?",
                                                "- ?",
                                                "+ ?",
                                                "~ ?",
                                                "(?)",
                                                "? IS NULL",
                                                "? is not true",
                                                "? IS FALSE",
                                                "? ISNULL",
                                                "? NOTNULL",
                                                "CASE WHEN ? THEN ? END",
                                                "case when ? then ? when ? then ? else ? end",
                                                "abs(0 + ?)",
                                                "int(?)",
                                                "double(?)",
                                                "exp(?)",
                                                "ln(?)",
                                                "sqrt(?)",
                                                "pow(?, ?)",
                                                "POWER(?, ?)",
                                                "mod(?, ?)",
                                                "least(?, ?, ?)",
                                                "greatest(?, ?)",
                                                "hash(?)",
                                                "hash_murmur2(?, ?)",
                                                "hash_fnv1a(?)",
                                                "permute(?, ?)",
                                                "permute(?, ?, ?)",
                                                "random(?, ?)"};
    if (depth == 0 || random.below(4) == 0) return leaves[random.below(leaves.size())];
    std::string text;
    for (const char c : forms[random.below(forms.size())]) {
        text += c == '?' ? random_expression(random, depth - 1) : std::string(1, c);
    }
    return text;
}

/// Moves `prng` on only if the expression has a value.
bool has_value(const std::string& text, script::Prng& prng) {
    return error_of([&] {
               script::Names names;
               const auto expression = script::parse_expression(text, names);
               script::Memory memory{std::vector<script::Variable>(names.size()), prng};
               script::Prng seeds{5};
               seeds.bits();
               if (const auto slot = names.find("scale")) memory.variables[*slot].set_text("1");
               if (const auto slot = names.find("default_seed")) {
                   memory.variables[*slot].set(script::Value{static_cast<std::int64_t>(seeds.bits())});
               }
               script::Evaluator(names, [](script::Value) {})(expression, memory);
               prng = memory.prng;
           })
        .empty();
}

void check_same_debug_lines(const Lab& lab, const Arguments& arguments, std::size_t count) {
    const Exit ours = lab.ours(arguments);
    const Exit theirs = lab.theirs(arguments);
    REQUIRE_MESSAGE(theirs.status == 0, theirs.err.substr(theirs.err.rfind("debug(") + 1));
    REQUIRE_MESSAGE(ours.status == 0, ours.err);
    const auto our_lines = lines_of(ours.err, "debug(");
    const auto their_lines = lines_of(theirs.err, "debug(");
    REQUIRE(our_lines.size() == count);
    REQUIRE(their_lines.size() == count);
    for (std::size_t i = 0; i < count; ++i) REQUIRE(our_lines[i] == their_lines[i]);
}

void check_same_story(Lab& lab, const Arguments& arguments) {
    const std::string expected = story_of(lab, false, arguments);
    CHECK(!expected.empty());
    CHECK(story_of(lab, true, arguments) == expected);
    CHECK(story_of(lab, true, arguments + Arguments{"--depth", "5"}) == expected);
}

} // namespace

TEST_CASE("random expressions have pgbench's values, and fail where they fail there") {
    const Lab lab;
    Random random{11};
    const script::Prng first{script::Prng{5}.bits()};
    script::Prng prng = first;
    std::string script;
    std::size_t count = 0;
    int failures_to_try = 25;
    while (count < 3000) {
        const std::string text = random_expression(random, 3);
        if (has_value(text, prng)) {
            script += "\\set x debug(" + text + ")\n";
            ++count;
        } else if (script::Prng fresh = first; failures_to_try > 0 && !has_value(text, fresh)) {
            --failures_to_try;
            CHECK_MESSAGE(lab.theirs(lab.script("\\set x " + text) + Arguments{"--random-seed=5"}).status != 0, text);
        }
    }
    check_same_debug_lines(lab, lab.script(script) + Arguments{"-t1", "--random-seed=5"}, count);
}

TEST_CASE("a seed gives pgbench's draws, and its choice of scripts") {
    const Lab lab;
    const std::string draws = R"(
        \set x debug(random(1, 1)) + debug(random(-4611686018427387904, 4611686018427387902))
        \set x debug(random_gaussian(1, 1000000, 2.5)) + debug(random_exponential(-5, 1000000, 7))
        \set x debug(random_zipfian(1, 1000000, 1.01)) + debug(random_zipfian(5, 9, 30))
        \set x debug(permute(random(0, 99999999999), 99999999999)) + 0 * debug(:default_seed) * debug(:random_seed)
        )";
    for (const char* seed : {"0", "18446744073709551615"}) {
        check_same_debug_lines(lab, lab.script(draws) + Arguments{"-t200", "--random-seed", seed}, 1800);
    }
    const Arguments mix{"-n",
                        "-t300",
                        "--random-seed=7",
                        "-Ddefault_seed=3",
                        "-f",
                        lab.folder.write("a.sql", "\\set x debug(hash(random(1, 99)))") + "@5",
                        "-f",
                        lab.folder.write("b.sql", "\\set x debug(:nothing)") + "@0",
                        "-f",
                        lab.folder.write("c.sql", "\\set x debug(random(1, 9) > random(1, 9))") + "@2"};
    check_same_debug_lines(lab, mix, 300);
}

TEST_CASE("each of several clients draws what it draws in pgbench") {
    Lab lab(trace_table);
    const auto arguments =
        lab.script("\\set r random(1, 1000000)\nINSERT INTO trace (note) VALUES (':client_id :r');") +
        Arguments{"-c5", "-j2", "-t10", "--random-seed=9"};
    std::vector<std::string> notes;
    for (const bool ours : {true, false}) {
        story_of(lab, ours, arguments);
        notes.push_back(lab.rows("SELECT note FROM trace ORDER BY note"));
    }
    CHECK(lines_of(notes[0]).size() == 50);
    CHECK(notes[0] == notes[1]);
}

TEST_CASE("text from -D and from results becomes the value that it does in pgbench") {
    const Lab lab;
    Arguments arguments{"-t1"};
    std::string script;
    const Arguments texts{"nULl", "t", "YE", "on", "of", "n", "fals", " 12", "+7", "010", "1e3", "-.5", "0x10", "inf"};
    for (std::size_t i = 0; i < texts.size(); ++i) {
        arguments.push_back(fmt::format("-Dv{}={}", i, texts[i]));
        script += fmt::format("\\set x debug(:v{0})\nSELECT '{1}' AS w \\gset\n\\set x debug(:w)\n", i, texts[i]);
    }
    check_same_debug_lines(lab, arguments + lab.script(script), 2 * texts.size());
}

TEST_CASE("in each mode the server gets pgbench's statements in pgbench's transactions, pipelined or not") {
    Lab lab(trace_table);
    const auto script = lab.script(R"(
        -- A comment; with a semicolon.
        \SET n :n + 1
        \set r random(1, 4)
        \set f :r / 3.0
        INSERT INTO trace (note) -- within
            VALUES (current_query() || :f::text || :n);
        Begin;
        INSERT INTO trace (note) VALUES ($$;$$ || current_query());
        SELECT :r::int * 2 AS twice, NULL AS nothing, 'a b' AS words \gset got_
        \if :got_twice = 2
            SAVEPOINT s;
            INSERT INTO trace (note) VALUES ('undone');
            ROLLBACK TO s;
        \elif :got_twice = 4
            \if :n % 2
                INSERT INTO trace (note) VALUES ('odd');
            \else
                COMMIT AND CHAIN;
            \endif
        \elif :got_twice = 6
            \sleep :r us
        \else
            SELECT g AS r FROM generate_series(7, 9) AS g \aset
            SELECT 0 AS r WHERE false \aset
        \endif
        INSERT INTO trace (note) VALUES (:r::text);
        \if :n % 5 = 0
            ROLLBACK;
        \else
            END;
        \endif
        VACUUM (TRUNCATE false) trace;
        INSERT INTO trace (note) VALUES ('last') RETURNING id AS unused \gset
        )");
    for (const char* mode : {"simple", "extended", "prepared"}) {
        CAPTURE(mode);
        check_same_story(lab, script + Arguments{"-t16", "-Dn=0", "--random-seed=1", "-M", mode});
    }
}

TEST_CASE("the simple protocol pastes variables in anywhere") {
    Lab lab(trace_table);
    check_same_story(lab, lab.script(R"(
        \set ms random(1000, 9000)
        \set nothing NULL
        \setshell sum expr :ms + 1
        \shell test ::a = ':a' -a :ms -gt 0
        SET lock_timeout TO :ms;
        INSERT INTO :target (note) VALUES (':sum :unset ' || current_setting('lock_timeout')), (:nothing);
        DO $$ BEGIN INSERT INTO trace (note) VALUES (:ms); END $$;
        INSERT INTO trace (note) VALUES ('one') \; SELECT 1 AS a \; SELECT '' AS b \aset
        BEGIN;
        SELECT 2 AS a \; INSERT INTO trace (note) VALUES (':a[:b]') RETURNING 3 AS c \gset
        :two
        INSERT INTO trace (note) VALUES (':a :c');
        END;
        )") + Arguments{"-t4", "--random-seed=1", "-Dtarget=trace", "-Dtwo=COMMIT; BEGIN;"});
}

TEST_CASE("a variable that is not set is a NULL parameter, with a note") {
    Lab lab(trace_table);
    const auto arguments = lab.script("INSERT INTO trace (note) VALUES (:unset);") + Arguments{"-Mprepared", "-t1"};
    check_same_story(lab, arguments);
    CHECK(contains(lab.ours(arguments).out, "script.sql:1: variable :unset is not set, so it is sent as NULL"));
}

TEST_CASE("a script's own pipeline commits where it does in pgbench") {
    Lab lab(trace_table);
    const std::string insert = "INSERT INTO trace (note) VALUES (:client_id::text);\n";
    // pgbench has had it since 17.
    const std::string sync = lab.major_version() >= 17 ? "\\syncpipeline\n" : "\\endpipeline\n\\startpipeline\n";
    const auto script = lab.script(insert + "\\startpipeline\n" + insert + insert + sync + insert + "BEGIN;" + insert +
                                   "END;" + insert + "\\endpipeline\n" + insert);
    for (const char* mode : {"extended", "prepared"}) check_same_story(lab, script + Arguments{"-t3", "-M", mode});
}

TEST_CASE("a retry draws the same again and keeps its variables, as in pgbench") {
    Lab lab(trace_table + "CREATE SEQUENCE tries;");
    const auto arguments = lab.script(R"(
        \set n :n + 1
        \set r random(1, 1000000)
        BEGIN;
        DO $$ BEGIN IF nextval('tries') % 4 <> 0 THEN RAISE serialization_failure; END IF; END $$;
        \set s random(1, 1000000)
        INSERT INTO trace (note) VALUES (':n :r :s');
        END;)") + Arguments{"-t9", "-Dn=0", "--random-seed=2", "--max-tries=3"};
    const std::string expected = story_of(lab, false, arguments);
    lab.session.execute("ALTER SEQUENCE tries RESTART");
    CHECK(lines_of(expected).size() == 4);
    CHECK(story_of(lab, true, arguments) == expected);
}

TEST_CASE("what aborts a client in pgbench aborts it here, with the place") {
    Lab lab(trace_table);
    const std::vector<std::tuple<std::string, std::string, std::string>> cases{
        {"simple", "SELECT 1 / (3 - :n);", "script.sql:4: division by zero (22012)"},
        {"simple", "\\set x 1 / (3 - :n)", "script.sql:4: division by zero"},
        {"prepared", "SELECT 1 AS x WHERE :n < 3 \\gset", "script.sql:4: \\gset expected one row, got 0"},
        {"simple", "SELECT 1 \\gset", "invalid variable name \"?column?\""},
        {"simple", "SELECT 'abc' AS t \\gset\n\\set x :t", "script.sql:5: cannot compute with variable :t"},
        {"simple", "\\shell test :n -lt 3", "script.sql:4: the shell command ended with status 1"},
        {"simple", "\\setshell x echo many", "must print an integer"},
        {"extended", "SELECT ':n';", "-M simple pastes it in"},
        {"prepared", "SET lock_timeout TO :n;", "-M simple pastes it in"},
        {"simple", "\\if :n < 3\nEND;\n\\endif\n\\if 0", "BEGIN still open"},
    };
    for (const auto& [mode, middle, message] : cases) {
        CAPTURE(middle);
        const std::string ending = middle.ends_with("\\if 0") ? "\n\\endif" : "\nEND;";
        const auto arguments =
            lab.script("\\set n :n + 1\nBEGIN;\nINSERT INTO trace (note) VALUES (:n::text);\n" + middle + ending) +
            Arguments{"-t9", "-Dn=0", "-M", mode};
        lab.session.execute("DELETE FROM trace");
        const Exit theirs = lab.theirs(arguments);
        const auto stored = lab.number("SELECT count(*) FROM trace");
        const Exit ours = lab.ours(arguments);
        CHECK(theirs.status == 2);
        CHECK(ours.status == 2);
        CHECK(contains(ours.err, message));
        CHECK(contains(ours.out, fmt::format("actually processed: {}/9", stored)));
        CHECK(lab.number("SELECT count(*) FROM trace") == 2 * stored);
    }
}

} // namespace stampede::test
