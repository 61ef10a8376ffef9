#include "progress_display.hpp"

#include "process/environment.hpp"
#include "report/format.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

namespace stampede::cli {
namespace {

// Asked each time, since the window can be resized. A line that reached the last column would wrap.
std::size_t usable_columns() {
    winsize size{};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (known ? size.ws_col : 80U) - 1;
}

// Progress is called on the load's own loop, which a full pipe or a paused terminal must not stop.
bool would_block() {
    pollfd error_stream{STDERR_FILENO, POLLOUT, 0};
    return poll(&error_stream, 1, 0) == 0;
}

} // namespace

ProgressDisplay::ProgressDisplay()
    : terminal_(isatty(STDERR_FILENO) != 0 && process::environment_value("TERM") != "dumb" &&
                process::environment_value("CI").empty()),
      colour_(process::environment_value("NO_COLOR").empty()) {}

void ProgressDisplay::show(const report::ProgressLine& line) {
    const std::scoped_lock lock(mutex_);
    if (would_block()) return;
    if (!terminal_) return log(line);
    if (drawn_ > 0 && Clock::now() - last_drawn_ < std::chrono::milliseconds{100}) return;
    last_drawn_ = Clock::now();
    // Spaces rub out the last line, so that under NO_COLOR no escape sequence is sent at all.
    const std::size_t width = usable_columns();
    const std::string blank(std::min(drawn_, width), ' ');
    drawn_ = report::characters(line.fitted(width, false));
    std::cerr << '\r' + blank + '\r' + line.fitted(width, colour_) << std::flush;
}

void ProgressDisplay::log(const report::ProgressLine& line) {
    using namespace std::chrono_literals;
    const Instant now = Clock::now();
    if (line.elapsed_s < 0.9 || now < next_log_) return;
    // A little short of whole seconds, at which the calls come.
    next_log_ = now + (now - began_ < 5min ? 4500ms : 29500ms);
    std::cerr << line.plain() + '\n' << std::flush;
}

void ProgressDisplay::clear() {
    const std::scoped_lock lock(mutex_);
    if (drawn_ == 0) return;
    // The terminal echoes Ctrl-C as two more characters.
    std::cerr << '\r' + std::string(std::min(drawn_ + 2, usable_columns()), ' ') + '\r' << std::flush;
    drawn_ = 0;
}

} // namespace stampede::cli
