#pragma once

#include "methods/generated_table.hpp"

namespace stampede::methods {

/// Holds an installed method against the truth, under writes and after them. It sets the verdict, and the count's
/// answer, error and buffers.
void audit(const Workspace& workspace, GeneratedTable& table, const Method& method, const SqlVariables& variables,
           Report& report, Count& count);

} // namespace stampede::methods
