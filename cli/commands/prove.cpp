#include "cli/commands/commands.hpp"

namespace warpproof::cli {

void add_prove(CLI::App&, Arguments&) {}

}  // namespace warpproof::cli
