#include "cli/commands/commands.hpp"

namespace warpproof::cli {

void add_run(CLI::App&, Arguments&) {}

}  // namespace warpproof::cli
