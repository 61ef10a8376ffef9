#pragma once

// The whole public API. One include a line, in order.
#include <stampede/buffered.hpp>
#include <stampede/compare.hpp>
#include <stampede/counting.hpp>
#include <stampede/database.hpp>
#include <stampede/error.hpp>
#include <stampede/events.hpp>
#include <stampede/experiment.hpp>
#include <stampede/formats.hpp>
#include <stampede/generators.hpp>
#include <stampede/hash_ring.hpp>
#include <stampede/leftovers.hpp>
#include <stampede/local_citus.hpp>
#include <stampede/local_server.hpp>
#include <stampede/pgbench.hpp>
#include <stampede/report.hpp>
#include <stampede/scenario.hpp>
#include <stampede/session.hpp>
#include <stampede/sql_file.hpp>
#include <stampede/strategies.hpp>
#include <stampede/sweep.hpp>
#include <stampede/trillion.hpp>
#include <stampede/units.hpp>
#include <stampede/widen.hpp>
#include <stampede/workload.hpp>
