#include "cli/commands/commands.hpp"

namespace warpproof::cli {

void add_explain(CLI::App&, Arguments&) {}

}  // namespace warpproof::cli
