#include "cli/commands/commands.hpp"

namespace warpproof::cli {

void add_doctor(CLI::App&, Arguments&) {}

}  // namespace warpproof::cli
