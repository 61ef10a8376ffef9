#pragma once

#include "script/value.hpp"

#include <stampede/tx.hpp>

namespace stampede::script {

/// Runs `line` in /bin/sh, holding up this client and no other. With `number`, it reads an integer from the first line
/// of output; without, the command must succeed. Throws `Error`.
Task run_shell(Tx& tx, std::string line, bool to_stderr, Value* number);

} // namespace stampede::script
