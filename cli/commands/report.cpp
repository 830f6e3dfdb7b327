#include "cli/commands/commands.hpp"

namespace warpproof::cli {

void add_report(CLI::App&, Arguments&) {}

}  // namespace warpproof::cli
