#include "samples.hpp"
#include "support/support.hpp"

#include <stampede/compare.hpp>
#include <stampede/formats.hpp>

#include <unistd.h>

using namespace stampede;
using namespace stampede::test;

namespace {

const std::string markup_in_a_name = R"(</title></text></svg><img src=x><script>1</script>"'&)";

Results with_markup_everywhere() {
    Results results = everything();
    Report& run = results.runs[0];
    for (std::string* text :
         {&run.name, &run.notes[0], &run.verdict_detail, &run.events[0].name, &run.parts[0].name,
          &run.error_messages["40P01"], &run.activity[0].waits[0].event, &results.runs[1].count->method,
          &results.runs[1].count->question, results.conclusions.data(), &results.comparisons[0].after}) {
        *text = markup_in_a_name;
    }
    run.point[markup_in_a_name] = 2;
    return results;
}

} // namespace

TEST_CASE("the page has each kind of chart, after the verdict") {
    Results results = everything();
    results.comparisons.clear();
    const std::string page = to_html(results);
    for (const char* title : {"Views a second<", "Latency<", "Latency by percentile", "Where busy backends",
                              "by shards", "Read time against write cost", "<title>crash</title>"}) {
        CHECK_MESSAGE(page.find(title) < page.size(), std::string{title});
        CHECK(page.find(title) > page.find("class=\"banner\""));
    }
    for (const char* outside : {"http:", "https:", "url(", "@import", "src=", "href="})
        CHECK(page.find(outside) == std::string::npos);
}

TEST_CASE("events that begin together are each named") {
    Results results{{steady_run("first", 1000, 5), steady_run("second", 1000, 5)}};
    for (Report& run : results.runs) run.events = {{.name = "event of " + run.name, .start_s = 1, .fired = true}};
    const std::string page = to_html(results);
    const std::string overview = page.substr(0, page.find("Each run"));
    CHECK(contains(overview, "event of first</text>"));
    CHECK(contains(overview, "event of second</text>"));
}

TEST_CASE("a comparison's page names its files, and its banner says if the noise could hide a regression") {
    const auto page_of = [](const std::vector<double>& rates) {
        const Results results{{steady_run("run", rates)}};
        return to_html(compare({{"main.json", results}, {"branch.json", results}}));
    };
    const std::string steady = page_of({1000, 1001, 999, 1000, 1002, 998});
    CHECK(contains(steady, "<h1>branch.json against main.json</h1>"));
    CHECK(contains(steady, "than noise explains.</span>"));
    CHECK(!contains(steady, "vs first"));
    CHECK(contains(page_of({1000, 100, 1900}), "inconclusive</strong><span>A regression could be hidden"));
}

TEST_CASE("the page stays under 2 MB, and a long run keeps its stall") {
    std::vector<double> rates(20'000, 1000);
    rates[12'345] = 0;
    const std::string day = to_html({{steady_run("long", rates)}});
    CHECK(day.size() < 100'000);
    // The foot of the plot.
    CHECK(day.find(" 250.0L") != std::string::npos);

    Report run = everything().runs[0];
    run.timeline = steady_run("", 1000, 1024).timeline;
    run.notes.assign(20, std::string(3000, '"'));
    const std::string crowded = to_html({std::vector(30, run)});
    CHECK(crowded.size() < 2'000'000);
    CHECK(crowded.find("The JSON has the rest") != std::string::npos);
}

TEST_CASE("in a browser, users' text stays text and the page is readable in light, dark and narrow") {
    const std::string browser = run_program(process::shell("command -v chromium || command -v google-chrome")).out;
    SKIP_UNLESS(!browser.empty(), "Chromium is not installed");
    const TempFolder folder;
    folder.write("report.html", to_html(with_markup_everywhere()));
    process::Command command{
        .argv = {browser.substr(0, browser.find('\n')), "--headless", "--disable-gpu", "--disable-quic",
                 "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
                 "--user-data-dir=" + folder.path("profile"), "--dump-dom",
                 "file://" + source_path("tests/report/inspect.html") + "#" + folder.path("report.html")}};
    if (geteuid() == 0) command.argv.emplace_back("--no-sandbox");
    const std::string seen = run_program(command).out;
    for (const char* view : {"light: light", "dark: dark", "narrow: light"}) {
        CHECK(contains(seen, std::string{view} +
                                 " page, 0 foreign elements, 0 empty charts, 0 faint texts, fits, name intact"));
    }
}
