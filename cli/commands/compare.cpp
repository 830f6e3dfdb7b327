#include "cli/commands/commands.hpp"

namespace warpproof::cli {

void add_compare(CLI::App&, Arguments&) {}

}  // namespace warpproof::cli
