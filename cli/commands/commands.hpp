// Each function adds one subcommand, whose callback sets Arguments::status.
#pragma once

#include "cli/arguments.hpp"

namespace warpproof::cli {

void add_check(CLI::App& app, Arguments& arguments);
void add_prove(CLI::App& app, Arguments& arguments);
void add_run(CLI::App& app, Arguments& arguments);
void add_report(CLI::App& app, Arguments& arguments);
void add_doctor(CLI::App& app, Arguments& arguments);
void add_explain(CLI::App& app, Arguments& arguments);
void add_compare(CLI::App& app, Arguments& arguments);

}  // namespace warpproof::cli
