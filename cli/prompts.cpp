#include "prompts.hpp"

#include <stampede/error.hpp>

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <optional>

namespace stampede::cli {
namespace {

/// A line from a terminal, without its end. Nothing if `stop` comes first.
std::optional<std::string> typed_line(int terminal, const Stop& stop) {
    std::string line;
    for (char letter = 0;; line += letter) {
        for (pollfd input{terminal, POLLIN, 0}; poll(&input, 1, 100) <= 0;) {
            if (stop.triggered()) return std::nullopt;
        }
        if (read(terminal, &letter, 1) != 1 || letter == '\n') return line;
    }
}

} // namespace

bool confirmed(const std::string& question, const Stop& stop) {
    if (isatty(STDIN_FILENO) == 0) return false;
    std::cerr << question << " [y/N] " << std::flush;
    const auto answer = typed_line(STDIN_FILENO, stop);
    if (!answer) throw Interrupted();
    return answer == "y" || answer == "Y" || answer == "yes" || answer == "Yes" || answer == "YES";
}

bool at_terminal() { return isatty(STDIN_FILENO) != 0 || isatty(STDERR_FILENO) != 0; }

// getpass would do, but that it is deaf to Ctrl-C.
std::string ask_password(const Stop& stop) {
    const int terminal = isatty(STDIN_FILENO) != 0 ? STDIN_FILENO : STDERR_FILENO;
    termios shown{};
    if (tcgetattr(terminal, &shown) != 0) return {};
    termios hidden = shown;
    hidden.c_lflag &= ~static_cast<tcflag_t>(ECHO);
    tcsetattr(terminal, TCSAFLUSH, &hidden);
    dprintf(terminal, "Password: ");
    const auto password = typed_line(terminal, stop);
    tcsetattr(terminal, TCSANOW, &shown);
    dprintf(terminal, "\n");
    if (!password) throw Interrupted();
    return *password;
}

} // namespace stampede::cli
