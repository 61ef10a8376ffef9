#define DOCTEST_CONFIG_IMPLEMENT
#include "support/skip.hpp"

namespace {

// doctest can only skip before a test starts, so its reporter is told of the tests that gave up later.
unsigned skipped_tests = 0;
bool any_test_ran = false;
std::string reason_to_skip;

struct SkipReporter : doctest::ConsoleReporter {
    using ConsoleReporter::ConsoleReporter;

    void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
        if (!reason_to_skip.empty() && stats.testCaseSuccess) {
            s << "SKIPPED: " << tc->m_name << ": " << reason_to_skip << '\n';
            ++skipped_tests;
        } else {
            any_test_ran = true;
        }
        reason_to_skip.clear();
        ConsoleReporter::test_case_end(stats);
    }

    void test_run_end(const doctest::TestRunStats& stats) override {
        auto corrected = stats;
        corrected.numTestCasesPassingFilters -= skipped_tests;
        ConsoleReporter::test_run_end(corrected);
    }
};

REGISTER_REPORTER("skips", 0, SkipReporter);

} // namespace

void stampede::test::mark_skipped(const std::string& reason) { reason_to_skip = reason; }

int main(int argc, char** argv) {
    // Property tests draw the same cases every time, unless RC_PARAMS says otherwise.
    setenv("RC_PARAMS", "seed=1", 0);
    doctest::Context context;
    context.addFilter("reporters", "skips");
    context.applyCommandLine(argc, argv);
    const int status = context.run();
    constexpr int skipped_for_ctest = 77;
    return status == 0 && skipped_tests > 0 && !any_test_ran ? skipped_for_ctest : status;
}
